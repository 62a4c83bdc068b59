package dev.chunkwatch.formats.salvage.hdf5.claim;

import dev.chunkwatch.formats.hdf5.dataset.ChunkIndex;
import dev.chunkwatch.formats.hdf5.dataset.Layout;
import dev.chunkwatch.formats.hdf5.dataset.StoredChunk;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.salvage.Certainty;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.ZeroRuns;
import dev.chunkwatch.formats.salvage.hdf5.model.Claim;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.salvage.hdf5.model.NameList;
import dev.chunkwatch.formats.salvage.hdf5.model.ObjectTree;
import dev.chunkwatch.formats.salvage.hdf5.model.RangeSet;
import dev.chunkwatch.formats.salvage.hdf5.model.Sibling;
import dev.chunkwatch.formats.salvage.hdf5.scan.DataExtents;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Finds the compressed chunks of a closed file's datasets whose index is lost, among the bytes that
 * no other index lists. The shape tells how many there must be, and they are placed in order.
 */
public final class LostIndexCarver {
  private static final long MAX_CHUNKS = Runtime.getRuntime().maxMemory() / 2048;

  private final Hdf5File file;
  private final SalvageInput input;
  private final ClaimValidator validator;
  private final SortedClaims claims;
  private final SalvageNotes notes;
  private final Map<DatasetRecovery, List<Claim>> found = new LinkedHashMap<>();
  private long count;

  public LostIndexCarver(
      Hdf5File file,
      SalvageInput input,
      ClaimValidator validator,
      SortedClaims claims,
      SalvageNotes notes) {
    this.file = file;
    this.input = input;
    this.validator = validator;
    this.claims = claims;
    this.notes = notes;
  }

  /** With {@code only}, the user says that a dataset was written in the order of its grid. */
  public void claim(ObjectTree tree, Optional<String> only, Optional<Sibling> sibling) {
    Optional<DatasetRecovery> named = only.flatMap(tree::find);
    tree.datasets().stream()
        .filter(it -> it.isChunked() && (it.isDamaged() || isRebuilt(it)))
        .filter(it -> StreamFraming.of(it).isPresent() && chunksIn(it) <= MAX_CHUNKS)
        .forEach(it -> found.put(it, new ArrayList<>()));
    if (!found.isEmpty()) {
      scan(listed(tree), named);
    }
    named
        .filter(it -> found.getOrDefault(it, List.of()).isEmpty())
        .ifPresent(
            it ->
                notes.add(
                    "--dataset "
                        + it.name()
                        + " had no effect: a closed file is searched only for compressed chunks whose index is lost, and none were found"));
    found.values().removeIf(List::isEmpty);
    if (!found.isEmpty()) {
      List<Long> zeroed =
          new ZeroRuns(input, input.size())
              .runs().entrySet().stream()
                  .filter(run -> run.getValue() - run.getKey() >= ZeroRuns.PAGE)
                  .map(Map.Entry::getKey)
                  .toList();
      found.forEach(
          (dataset, chunks) ->
              place(
                  dataset,
                  chunks,
                  zeroed,
                  named.equals(Optional.of(dataset))
                      || sibling.filter(it -> it.isInGridOrder(dataset)).isPresent()));
    }
  }

  private RangeSet listed(ObjectTree tree) {
    RangeSet listed = new RangeSet();
    long base = file.superblock().base();
    for (DatasetRecovery it : tree.datasets()) {
      DataExtents.forEach(file, it.dataset(), (at, size) -> listed.add(base + at, size));
      it.node().looseChunks().forEach(chunk -> listed.add(base + chunk.address(), chunk.size()));
    }
    return listed;
  }

  private void scan(RangeSet listed, Optional<DatasetRecovery> named) {
    List<StreamFraming> framings =
        found.keySet().stream().flatMap(it -> StreamFraming.of(it).stream()).distinct().toList();
    long largest = found.keySet().stream().mapToLong(DatasetRecovery::bytes).max().orElse(0);
    long at = 0;
    while (listed.isExact() && count <= MAX_CHUNKS && at <= input.size() - StreamFraming.MARK) {
      long start = at;
      ByteBuffer window = input.read(start, SalvageInput.PIECE);
      while (at - start <= window.limit() - StreamFraming.MARK) {
        long size = 0;
        for (int i = 0; size == 0 && i < framings.size(); i++) {
          if (framings.get(i).starts(window, (int) (at - start)) && !listed.overlaps(at, 1)) {
            size = take(framings.get(i), at, largest, named);
          }
        }
        at += Math.max(1, size);
      }
    }
    if (count > MAX_CHUNKS) {
      found.clear();
    }
  }

  /** The size of the stream at an offset, or 0. */
  private long take(
      StreamFraming framing, long offset, long largest, Optional<DatasetRecovery> named) {
    long stream = framing.measure(input, offset, largest);
    if (stream == StreamFraming.NONE) {
      return 0;
    }
    List<DatasetRecovery> owners =
        found.keySet().stream()
            .filter(it -> StreamFraming.of(it).equals(Optional.of(framing)))
            .filter(it -> decodes(it, chunk(it, offset, stream)))
            .toList();
    Optional<DatasetRecovery> owner =
        owners.size() == 1 ? Optional.of(owners.get(0)) : named.filter(owners::contains);
    if (owner.isPresent()) {
      count++;
      found
          .computeIfAbsent(owner.get(), none -> new ArrayList<>())
          .add(chunk(owner.get(), offset, stream));
    } else if (!owners.isEmpty()) {
      notes.unplaced(1, stream);
      notes.add(
          "chunks are left out that could belong to any of "
              + NameList.of(owners.stream().map(DatasetRecovery::name).toList()));
    }
    return owners.isEmpty() && framing != StreamFraming.ZLIB ? 0 : stream;
  }

  private static Claim chunk(DatasetRecovery dataset, long offset, long stream) {
    return Claim.inferred(List.of(), offset, stream + StreamFraming.trailer(dataset));
  }

  private boolean decodes(DatasetRecovery dataset, Claim claim) {
    return validator.isStored(claim)
        && validator.certaintyFromDecoding(dataset, claim) != Certainty.LOST;
  }

  /** If some are gone and one block is zeroed, those after it are counted from the end. */
  private void place(
      DatasetRecovery dataset, List<Claim> chunks, List<Long> zeroed, boolean ordered) {
    long perRow = perRow(dataset);
    boolean openEnded = isRebuilt(dataset) && dataset.grows();
    int[] free = unlisted(dataset, openEnded ? chunks.size() : (int) chunksIn(dataset));
    String whyNot = null;
    if (perRow == 0 || (perRow > 1 && (!ordered || dataset.growthAxis() != 0))) {
      whyNot =
          "it is more than one chunk wide, so order does not tell the place"
              + (dataset.growthAxis() == 0
                  ? "; --dataset "
                      + dataset.name()
                      + " says that they were written in the order of its grid"
                  : "");
    } else if (chunks.size() > free.length || (chunks.size() < free.length && zeroed.size() != 1)) {
      whyNot = "%d were found for %d places".formatted(chunks.size(), free.length);
    }
    if (whyNot != null) {
      notes.unplaced(chunks.size(), chunks.stream().mapToLong(Claim::size).sum());
      notes.add("chunks of " + dataset.name() + " are left out: " + whyNot);
      return;
    }
    int gone = free.length - chunks.size();
    for (int i = 0; i < chunks.size(); i++) {
      Claim chunk = chunks.get(i);
      List<Long> position =
          position(dataset, free[gone > 0 && chunk.offset() > zeroed.get(0) ? i + gone : i]);
      dataset.include(position);
      claims.add(dataset, Claim.inferred(position, chunk.offset(), chunk.size()));
    }
    notes.used(SalvageReport.Means.CARVING);
    notes.add(
        "chunks of "
            + dataset.name()
            + " have no index and are placed in the order of the file, which is right if each was written once and in order");
  }

  /** The numbers of the chunks that what is left of the index does not list. */
  private int[] unlisted(DatasetRecovery dataset, int all) {
    BitSet free = new BitSet();
    free.set(0, all);
    List<StoredChunk> listed = new ArrayList<>(dataset.node().looseChunks());
    if (dataset.dataset().layout() instanceof Layout.Chunked layout) {
      new ChunkIndex(file, dataset.dataset(), layout)
          .forEach(
              chunk -> {
                if (listed.size() <= 2 * MAX_CHUNKS) {
                  listed.add(chunk);
                }
              },
              lost -> {});
    }
    for (StoredChunk chunk : listed) {
      if (dataset.grid().contains(chunk.position())) {
        long number = 0;
        for (int axis = 0; axis < chunk.position().size(); axis++) {
          number = number * dataset.grid().count(axis) + chunk.position().get(axis);
        }
        free.clear((int) number);
      }
    }
    return free.stream().toArray();
  }

  private static List<Long> position(DatasetRecovery dataset, long number) {
    Long[] position = new Long[dataset.chunk().size()];
    long rest = number;
    for (int axis = position.length - 1; axis >= 0; axis--) {
      if (axis != dataset.growthAxis()) {
        position[axis] = rest % dataset.grid().count(axis);
        rest /= dataset.grid().count(axis);
      }
    }
    position[dataset.growthAxis()] = rest;
    return List.of(position);
  }

  private static boolean isRebuilt(DatasetRecovery dataset) {
    return dataset.node().address() == Block.UNDEFINED;
  }

  private static long perRow(DatasetRecovery dataset) {
    double across = 1;
    for (int axis = 0; axis < dataset.chunk().size(); axis++) {
      across *= axis == dataset.growthAxis() ? 1 : (double) dataset.grid().count(axis);
    }
    return (long) across;
  }

  private static double chunksIn(DatasetRecovery dataset) {
    return (double) perRow(dataset) * (double) dataset.grid().count(dataset.growthAxis());
  }
}
