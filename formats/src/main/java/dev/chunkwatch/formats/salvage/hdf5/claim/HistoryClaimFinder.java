package dev.chunkwatch.formats.salvage.hdf5.claim;

import dev.chunkwatch.formats.hdf5.dataset.Dataset;
import dev.chunkwatch.formats.hdf5.dataset.Layout;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.salvage.Certainty;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.WriteHistory;
import dev.chunkwatch.formats.salvage.hdf5.model.Claim;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.salvage.hdf5.model.ObjectTree;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Claims the chunks that a job was seen to write. */
public final class HistoryClaimFinder {
  private final WriteHistory history;
  private final SalvageInput input;
  private final ClaimValidator validator;
  private final SortedClaims claims;
  private final SalvageNotes notes;
  private final boolean unclosed;
  private final Map<String, DatasetRecovery> datasets = new LinkedHashMap<>();
  private final Set<DatasetRecovery> placed = new HashSet<>();
  private final Map<DatasetRecovery, ChunkPlacer> placers = new HashMap<>();

  /** The number of the write that stored the last chunk that each dataset's index lists. */
  private final Map<DatasetRecovery, Long> indexedUpTo = new HashMap<>();

  /** The datasets that have chunks beyond the last shape that was recorded. */
  private final Set<DatasetRecovery> grownUnseen = new HashSet<>();

  private final ParallelClaimFinder parallel;
  private long writeNumber;

  public HistoryClaimFinder(
      WriteHistory history,
      SalvageInput input,
      ClaimValidator validator,
      SortedClaims claims,
      SalvageNotes notes,
      boolean unclosed) {
    this.unclosed = unclosed;
    this.history = history;
    this.input = input;
    this.validator = validator;
    this.claims = claims;
    this.notes = notes;
    parallel = new ParallelClaimFinder(history, input, claims, notes);
  }

  /** Brings the tree up to date with the job's datasets. False if none is known. */
  public boolean addDatasetsTo(ObjectTree tree) throws IOException {
    for (DatasetRecovery own : tree.datasets()) {
      if (unclosed && history.disturbed("/" + own.name())) {
        own.doubt("the job deleted, moved or shrank it, and other data may have taken its space");
      }
    }
    for (WriteHistory.Dataset recorded : history.datasets()) {
      WriteHistory.Dataset seen = recorded.withType(StoredTypeEncoder.of(recorded.type()));
      Optional<DatasetRecovery> recovery = tree.find(seen.path());
      if (history.isParallel(seen) && recovery.isPresent() && history.closed()) {
        continue;
      }
      boolean maybeOutdated = closedUnseen() || history.isEarlier(seen.path());
      if (recovery.isEmpty()) {
        recovery = tree.add(seen);
      } else if (!agrees(recovery.get(), seen)
          || (recovery.get().doubt().isPresent() && !tree.hasType(recovery.get(), seen.type()))) {
        recovery = maybeOutdated ? Optional.empty() : addReplacement(tree, recovery.get(), seen);
      }
      recovery.ifPresent(found -> follow(found, seen, maybeOutdated));
    }
    history
        .leftOut()
        .forEach(
            (path, why) -> {
              if (tree.find(path)
                  .filter(found -> found.node().address() != Block.UNDEFINED)
                  .isEmpty()) {
                notes.add("the data of " + key(path) + " is left out: " + why);
              }
            });
    if (closedUnseen() && !datasets.isEmpty()) {
      notes.add("the file was closed unwatched, so its own metadata counts before the history");
    }
    return !datasets.isEmpty() || !parallel.isEmpty();
  }

  private boolean closedUnseen() {
    return !unclosed && !history.closed();
  }

  private Optional<DatasetRecovery> addReplacement(
      ObjectTree tree, DatasetRecovery old, WriteHistory.Dataset seen) {
    Optional<DatasetRecovery> added = tree.add(seen.at(seen.path() + ".new"));
    notes.add(
        "the job replaced %s; the one of the last flush is kept%s"
            .formatted(old.name(), added.map(it -> ", and the later is " + it.name()).orElse("")));
    return added;
  }

  private void follow(DatasetRecovery recovery, WriteHistory.Dataset seen, boolean maybeOutdated) {
    List<Long> shape = new ArrayList<>(seen.shape());
    List<Long> written = history.writtenShape(seen);
    // Unless the job shrank the dataset, a larger shape in its header is one that capture missed.
    boolean trustHeader = maybeOutdated || !history.disturbed(seen.path());
    for (int axis = 0; axis < shape.size(); axis++) {
      long size =
          Math.max(shape.get(axis), trustHeader ? recovery.dataset().space().shape().get(axis) : 0);
      long end = written.get(axis);
      if (recovery.isChunked()
          && end > size
          && !closedUnseen()
          && (end - 1) / recovery.chunk().get(axis) * recovery.chunk().get(axis) >= size) {
        size = end;
        notes.add(
            "the last shape of "
                + recovery.name()
                + " was not recorded, so it is rounded up to whole chunks");
      }
      if (size > shape.get(axis) && !history.closed()) {
        grownUnseen.add(recovery);
      }
      shape.set(axis, size);
    }
    recovery.resize(shape);
    history.allocatedOffset(seen.path()).ifPresent(recovery::startAt);
    if (history.isParallel(seen)) {
      parallel.follow(seen.path(), recovery);
    } else {
      datasets.put(key(seen.path()), recovery);
    }
  }

  /**
   * Claims the recorded writes. A write whose chunk is not known is placed by the order of writes,
   * which needs a history without gaps. Returns false if there are gaps and no chunk was placed.
   *
   * @param inOrder the dataset that the user says was written in order
   */
  public boolean claim(Optional<DatasetRecovery> inOrder) throws IOException {
    boolean byRanks = parallel.claim();
    if (datasets.isEmpty() && !byRanks) {
      return false;
    }
    history.forEachWrite(this::place);
    if (history.complete()) {
      for (DatasetRecovery recovery : datasets.values()) {
        if (recovery.isChunked() && !placed.contains(recovery)) {
          placers.put(
              recovery,
              new ChunkPlacer(
                  recovery, validator, claims, notes, inOrder.equals(Optional.of(recovery))));
        }
      }
      writeNumber = 0;
      history.forEachWrite(this::infer);
    } else {
      notes.add(
          "events were dropped, so a chunk may have a later version than the one that was seen");
    }
    notes.used(SalvageReport.Means.HISTORY);
    return history.complete() || byRanks || !placed.isEmpty();
  }

  private static boolean agrees(DatasetRecovery recovery, WriteHistory.Dataset seen) {
    Dataset dataset = recovery.dataset();
    return recovery.isChunked()
        ? recovery.chunk().equals(seen.chunk())
            && dataset.space().maxShape().equals(seen.maxShape())
            && dataset.filters().stream()
                .map(filter -> filter.id())
                .toList()
                .equals(seen.filters().stream().map(WriteHistory.Filter::id).toList())
        : seen.chunk().isEmpty() && dataset.space().shape().equals(seen.shape());
  }

  private void place(WriteHistory.Write write) {
    writeNumber++;
    if (write.origin() instanceof WriteHistory.Placed place) {
      DatasetRecovery recovery = datasets.get(key(place.dataset()));
      if (recovery == null
          || (recovery.isChunked() && place.position().size() != recovery.chunk().size())) {
        notes.unplaced(1, write.length());
        return;
      }
      placed.add(recovery);
      boolean maybeOutdated = place.earlier() || closedUnseen();
      boolean sure = !maybeOutdated && history.complete() && write.crc32c().isPresent();
      Claim claim =
          new Claim(
              recovery.isChunked() ? place.position() : List.of(),
              write.offset(),
              write.length(),
              place.mask(),
              write.crc32c(),
              sure ? Certainty.RECOVERED : Certainty.INFERRED,
              false,
              maybeOutdated);
      claims.add(
          recovery, mayBeUnfinished(recovery, claim) ? claim.atBest(Certainty.INFERRED) : claim);
      return;
    }
    for (DatasetRecovery recovery : candidateDatasets(write)) {
      if (recovery
          .lastReached()
          .filter(last -> last.offset() == write.offset() && last.size() == write.length())
          .isPresent()) {
        indexedUpTo.put(recovery, writeNumber);
      }
    }
  }

  /** Without the shape at the time, only its content shows that a chunk was filled. */
  private boolean mayBeUnfinished(DatasetRecovery recovery, Claim claim) {
    return grownUnseen.contains(recovery)
        && recovery.grid().contains(claim.position())
        && (recovery.isFiltered() || claim.size() == recovery.bytes())
        && validator.isStored(claim)
        && validator.endsInFill(recovery, claim);
  }

  private void infer(WriteHistory.Write write) {
    writeNumber++;
    if (write.origin() instanceof WriteHistory.Placed) {
      return;
    }
    Claim claim =
        new Claim(
            List.of(),
            write.offset(),
            write.length(),
            0,
            write.crc32c(),
            Certainty.INFERRED,
            false);
    List<DatasetRecovery> owners =
        candidateDatasets(write).stream()
            .filter(
                recovery ->
                    !placed.contains(recovery)
                        && fits(recovery, claim, write.origin() instanceof WriteHistory.During))
            .toList();
    if (owners.isEmpty()
        || owners.stream()
            .anyMatch(recovery -> writeNumber <= indexedUpTo.getOrDefault(recovery, 0L))) {
      return;
    }
    DatasetRecovery owner = owners.get(0);
    ChunkPlacer placer = placers.get(owner);
    if (owners.size() > 1) {
      notes.unplaced(1, write.length());
      owners.stream()
          .map(placers::get)
          .filter(Objects::nonNull)
          .forEach(other -> other.stop("they follow a chunk whose dataset is not known"));
    } else if (placer == null) {
      claims.add(owner, claim);
    } else {
      placer.append(write.offset(), write.length(), write.crc32c());
    }
  }

  /**
   * The datasets that a write may belong to. HDF5 writes a dataset's chunks during calls on that
   * dataset, or when the file is flushed.
   */
  private List<DatasetRecovery> candidateDatasets(WriteHistory.Write write) {
    return write.origin() instanceof WriteHistory.During during
        ? Stream.ofNullable(datasets.get(key(during.dataset()))).toList()
        : write.origin() instanceof WriteHistory.Unknown
            ? List.copyOf(datasets.values())
            : List.of();
  }

  private boolean fits(DatasetRecovery recovery, Claim claim, boolean named) {
    if (recovery.isFiltered()) {
      return validator.isStored(claim)
          && validator.certaintyFromDecoding(recovery, claim) != Certainty.LOST;
    }
    if (recovery.dataset().layout() instanceof Layout.Compact) {
      return false;
    }
    boolean whole = claim.size() == recovery.bytes();
    boolean wanted =
        recovery.isChunked()
            ? whole
            : recovery.lastReached().isEmpty()
                && (whole || (named && claim.size() < recovery.bytes()));
    return wanted && claim.offset() > 0 && !PlainCarver.startsLikeMetadata(input, claim.offset());
  }

  private static String key(String path) {
    return path.startsWith("/") ? path.substring(1) : path;
  }
}
