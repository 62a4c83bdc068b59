package dev.chunkwatch.formats.salvage.hdf5.claim;

import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.hdf5.model.Claim;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.salvage.hdf5.model.NameList;
import dev.chunkwatch.formats.salvage.hdf5.model.Sibling;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Collects carved chunks that suit several datasets, and places those on which all orders agree
 * that stand best against the evidence.
 */
final class SharedChunks {
  /** Bounds the memory: the chunks that are held, times the datasets that each suits. */
  private static final int MAX_HELD = 500_000;

  /** Bounds the time, as each chunk is compared with each dataset. */
  private static final int MAX_DATASETS = 256;

  private final ClaimValidator validator;
  private final SalvageNotes notes;
  private final Optional<Sibling> sibling;
  private final Optional<DatasetRecovery> only;
  private final Function<DatasetRecovery, IndexGrowth> growth;
  private final Map<List<ChunkPlacer>, List<Found>> groups = new LinkedHashMap<>();
  private @Nullable Found last;
  private long held;
  private long placed;
  private long refused;

  private static final class Found {
    final long offset;
    final long size;
    long gap = -1;

    Found(long offset, long size) {
      this.offset = offset;
      this.size = size;
    }
  }

  /** With {@code only}, the user states that all chunks are of that dataset. */
  SharedChunks(
      ClaimValidator validator,
      SalvageNotes notes,
      Optional<Sibling> sibling,
      Optional<DatasetRecovery> only,
      Function<DatasetRecovery, IndexGrowth> growth) {
    this.validator = validator;
    this.notes = notes;
    this.sibling = sibling;
    this.only = only;
    this.growth = growth;
  }

  /** Notes the start of the next chunk of any dataset. */
  void startsAt(long offset) {
    // Smaller chunks share a block, and an index may take its room some chunks later.
    if (last != null && last.size >= IndexGrowth.BLOCK) {
      last.gap = offset - last.offset - last.size;
    }
    last = null;
  }

  void add(List<ChunkPlacer> owners, long offset, long size) {
    startsAt(offset);
    held += owners.size();
    if (held > MAX_HELD || owners.size() > MAX_DATASETS) {
      refuse(owners, size, "there are too many to compare");
    } else {
      last = new Found(offset, size);
      groups.computeIfAbsent(owners, key -> new ArrayList<>()).add(last);
    }
  }

  /** Whether chunks were added and none was placed. */
  boolean refusedAll() {
    return refused > 0 && placed == 0;
  }

  /** Places the chunks that were added since the last call. */
  void place() {
    Map<ChunkPlacer, Integer> groupCounts = new HashMap<>();
    groups.keySet().forEach(owners -> owners.forEach(it -> groupCounts.merge(it, 1, Integer::sum)));
    groups.forEach(
        (owners, found) -> {
          boolean apart = owners.stream().allMatch(it -> groupCounts.getOrDefault(it, 0) == 1);
          int[] order = apart ? order(owners, found) : new int[0];
          for (int i = 0; i < found.size(); i++) {
            if (i < order.length) {
              owners.get(order[i]).append(found.get(i).offset, found.get(i).size);
              placed++;
            } else {
              refuse(
                  owners,
                  found.get(i).size,
                  sibling.isPresent()
                      ? "neither their order nor their values tell which"
                      : "--like HEALTHY shows in which order they are written");
            }
          }
          if (order.length < found.size()) {
            owners.forEach(it -> it.stop("they follow a chunk whose dataset is not known"));
          }
        });
    groups.clear();
  }

  private int[] order(List<ChunkPlacer> owners, List<Found> found) {
    OrderEvidence evidence =
        new OrderEvidence(
            owners,
            found.stream().map(it -> describe(owners, it)).toList(),
            owners.stream().map(it -> growth.apply(it.recovery())).toList(),
            owners.stream().map(this::expectedValues).toList());
    int named = owners.stream().map(it -> Optional.of(it.recovery())).toList().indexOf(only);
    if (named >= 0) {
      int[] order = new int[found.size()];
      Arrays.fill(order, named);
      if (evidence.test(order).length() == order.length && !evidence.alternates(named)) {
        return order;
      }
      notes.add(
          "--dataset %s was not followed: the chunks' values, or the gaps that indexes left between them, show that they are of several datasets"
              .formatted(owners.get(named).recovery().name()));
    }
    List<int[]> orders = new WriteOrders(owners, sibling, found.size()).proposals();
    evidence.byValues().ifPresent(orders::add);
    Comparator<OrderEvidence.Result> better =
        Comparator.comparingInt(OrderEvidence.Result::length)
            .thenComparingInt(OrderEvidence.Result::splits);
    List<OrderEvidence.Result> results = orders.stream().map(evidence::test).toList();
    OrderEvidence.Result best = results.stream().max(better).orElse(null);
    if (best == null) {
      return new int[0];
    }
    int[] chosen = orders.get(results.indexOf(best));
    int agreed = best.length();
    for (int i = 0; i < orders.size(); i++) {
      int differs = Arrays.mismatch(chosen, orders.get(i));
      if (results.get(i).equals(best) && differs >= 0) {
        agreed = Math.min(agreed, differs);
      }
    }
    if (agreed > 0) {
      notes.add(
          "the chunks of "
              + names(owners)
              + " were told apart by the order of writes and by their values");
    }
    return Arrays.copyOf(chosen, agreed);
  }

  private OrderEvidence.Chunk describe(List<ChunkPlacer> owners, Found found) {
    Claim claim = Claim.inferred(List.of(), found.offset, found.size);
    Map<List<Object>, Optional<ValueSummary>> byReading = new HashMap<>();
    List<Optional<ValueSummary>> values = new ArrayList<>();
    for (ChunkPlacer owner : owners) {
      DatasetRecovery dataset = owner.recovery();
      List<Object> reading =
          List.of(
              dataset.dataset().filters(),
              dataset.fill(),
              dataset.node().header().all(MessageType.DATATYPE).get(0).bytes());
      values.add(byReading.computeIfAbsent(reading, key -> summary(dataset, claim)));
    }
    return new OrderEvidence.Chunk(found.gap, values);
  }

  private Optional<ValueSummary> summary(DatasetRecovery dataset, Claim claim) {
    return validator.values(dataset, claim).flatMap(values -> ValueSummary.of(dataset, values));
  }

  /** The dataset's last indexed chunk, or else the first that it has in the sibling. */
  private Optional<ValueSummary> expectedValues(ChunkPlacer owner) {
    DatasetRecovery dataset = owner.recovery();
    if (dataset.lastReached().isPresent() || sibling.isEmpty()) {
      return dataset.lastReached().flatMap(claim -> summary(dataset, claim));
    }
    Sibling other = sibling.get();
    return other
        .counterpart(dataset)
        .flatMap(
            theirs ->
                other.chunks(theirs).stream()
                    .findFirst()
                    .flatMap(chunk -> other.values(theirs, chunk)))
        .flatMap(values -> ValueSummary.of(dataset, values));
  }

  private void refuse(List<ChunkPlacer> owners, long size, String why) {
    refused++;
    notes.unplaced(1, size);
    notes.add("chunks are left out that could belong to any of " + names(owners) + ": " + why);
  }

  private static String names(List<ChunkPlacer> owners) {
    return NameList.of(owners.stream().map(it -> it.recovery().name()).toList());
  }
}
