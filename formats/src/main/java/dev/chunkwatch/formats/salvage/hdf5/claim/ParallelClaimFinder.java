package dev.chunkwatch.formats.salvage.hdf5.claim;

import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.salvage.Certainty;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.WriteHistory;
import dev.chunkwatch.formats.salvage.hdf5.model.Claim;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/**
 * Claims the data that ranks wrote through MPI-IO. Their writes have no order and ignore the edges
 * of chunks, so a chunk counts if writes that match their digests cover it.
 */
final class ParallelClaimFinder {
  private static final int MAX_RANGES = 200_000;

  /** What the ranks wrote to one dataset. */
  private static final class Written {
    final DatasetRecovery recovery;
    final OffsetSet seen = new OffsetSet();
    final OffsetSet confirmed = new OffsetSet();
    long allocatedEnd;

    Written(DatasetRecovery recovery) {
      this.recovery = recovery;
    }
  }

  private final WriteHistory history;
  private final SalvageInput input;
  private final SortedClaims claims;
  private final SalvageNotes notes;
  private final Map<String, Written> datasets = new HashMap<>();
  private int ranges;
  private boolean claimedAny;

  ParallelClaimFinder(
      WriteHistory history, SalvageInput input, SortedClaims claims, SalvageNotes notes) {
    this.history = history;
    this.input = input;
    this.claims = claims;
    this.notes = notes;
  }

  void follow(String path, DatasetRecovery recovery) {
    datasets.put(path, new Written(recovery));
  }

  boolean isEmpty() {
    return datasets.isEmpty();
  }

  /** Returns whether anything was claimed. */
  boolean claim() throws IOException {
    if (!datasets.isEmpty()) {
      history.forEachWrite(this::notePart);
      history.forEachWrite(this::claimSpace);
    }
    return claimedAny;
  }

  private void notePart(WriteHistory.Write write) {
    Written written =
        write.origin() instanceof WriteHistory.RankPart part ? datasets.get(part.dataset()) : null;
    long end = Math.min(input.size(), write.offset() + write.length());
    if (written == null || end <= write.offset()) {
      return;
    } else if (ranges > MAX_RANGES) {
      notes.add("the ranks wrote too many separate pieces, so some are left out");
      notes.unplaced(1, write.length());
      return;
    }
    ranges += written.seen.add(write.offset(), end);
    if (write.crc32c().isPresent()
        && input.holds(write.offset(), write.length())
        && write.crc32c().getAsInt() == input.crc32c(write.offset(), write.length())) {
      ranges += written.confirmed.add(write.offset(), end);
    }
  }

  private void claimSpace(WriteHistory.Write space, WriteHistory.RankSpace place, Written written) {
    DatasetRecovery recovery = written.recovery;
    long start = space.offset();
    long seenEnd = written.seen.lastEndWithin(start, start + space.length());
    // A compressed chunk may have been given the space of another, and not yet been written.
    boolean reused = recovery.isFiltered() && start < written.allocatedEnd;
    written.allocatedEnd = Math.max(written.allocatedEnd, start + space.length());
    if (seenEnd == start && !recovery.isFiltered()) {
      return;
    }
    long size = recovery.isChunked() ? space.length() : seenEnd - start;
    boolean confirmed =
        written.confirmed.endOfRun(start) >= start + size
            || (recovery.isChunked()
                && !recovery.isFiltered()
                && coversElements(
                    written, recovery.grid().region(place.position()), 0, start, recovery.bytes()));
    Certainty certainty = Certainty.INFERRED;
    if (seenEnd == start) {
      certainty = Certainty.LOST;
    } else if (!confirmed) {
      notes.add(
          "a part of "
              + recovery.name()
              + " was not written by any rank, or no digest confirms it");
    } else if (!reused && history.complete() && !history.disturbed(place.dataset())) {
      certainty = Certainty.RECOVERED;
    }
    claimedAny |= certainty != Certainty.LOST;
    claims.add(
        recovery,
        new Claim(place.position(), start, size, 0, OptionalInt.empty(), certainty, false));
  }

  private void claimSpace(WriteHistory.Write space) {
    if (space.origin() instanceof WriteHistory.RankSpace place) {
      Written written = datasets.get(place.dataset());
      if (written != null && isWanted(written.recovery, place.position())) {
        claimSpace(space, place, written);
      }
    }
  }

  /** What the file's own metadata leads to stands, since not every rank's work need be known. */
  private static boolean isWanted(DatasetRecovery recovery, List<Long> position) {
    boolean indexed = recovery.lastReached().isPresent();
    if (!recovery.isChunked()) {
      return position.isEmpty() && !indexed;
    }
    return position.size() == recovery.chunk().size()
        && recovery.grid().contains(position)
        && !(indexed && recovery.flushedGrid().contains(position));
  }

  /** Nobody writes the part of a chunk that overhangs the dataset, so this checks only the rest. */
  private static boolean coversElements(
      Written written, List<Range> region, int axis, long start, long bytes) {
    long step = bytes / written.recovery.chunk().get(axis);
    long count = region.get(axis).stop() - region.get(axis).start();
    if (written.confirmed.endOfRun(start) >= start + count * step) {
      return true;
    }
    boolean covered = axis + 1 < region.size();
    for (long i = 0; covered && i < count; i++) {
      covered = coversElements(written, region, axis + 1, start + i * step, step);
    }
    return covered;
  }
}
