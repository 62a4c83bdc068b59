package dev.chunkwatch.formats.salvage.hdf5.claim;

import dev.chunkwatch.formats.hdf5.dataset.ChunkGrid;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.salvage.Certainty;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.hdf5.model.Claim;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Infers places for chunks from their order, which is right for a dataset that is appended to. */
final class ChunkPlacer {
  private final DatasetRecovery recovery;
  private final ClaimValidator validator;
  private final SortedClaims claims;
  private final SalvageNotes notes;
  private final long perRow;
  private @Nullable String whyNotPlaced;
  private @Nullable Claim previous;
  private long next;

  /**
   * With {@code ordered}, the user or a sibling says that the chunks were written in the grid's
   * order.
   */
  ChunkPlacer(
      DatasetRecovery recovery,
      ClaimValidator validator,
      SortedClaims claims,
      SalvageNotes notes,
      boolean ordered) {
    this.recovery = recovery;
    this.validator = validator;
    this.claims = claims;
    this.notes = notes;
    previous = recovery.lastReached().orElse(null);
    next = previous == null ? 0 : previous.position().get(recovery.growthAxis());
    long across = 1;
    for (int axis = 0; axis < recovery.chunk().size(); axis++) {
      if (axis != recovery.growthAxis()) {
        across *= recovery.grid().count(axis);
        next =
            next * recovery.grid().count(axis)
                + (previous == null ? 0 : previous.position().get(axis));
      }
    }
    next += previous == null ? 0 : 1;
    perRow = across;
    if (perRow <= 0 || (perRow > 1 && !ordered)) {
      whyNotPlaced =
          "it is more than one chunk wide, so order does not tell the place; --dataset "
              + recovery.name()
              + " says that they were written in the order of its grid";
    } else {
      whyNotPlaced = recovery.doubt().orElse(null);
    }
  }

  DatasetRecovery recovery() {
    return recovery;
  }

  /** How many chunks lie side by side across the growth axis. */
  long perRow() {
    return perRow;
  }

  /** The number of the next chunk, counted in the order of the grid. */
  long next() {
    return next;
  }

  /** Whether the writer can have stored chunks that the index does not list. */
  boolean expectsMore() {
    return perRow <= 0
        || next / perRow < recovery.maxChunksAlongAxis()
        || (previous != null
            && recovery.isFiltered()
            && recovery.dataset().space().maxShape().contains(Block.UNDEFINED));
  }

  /** No later chunk is placed. */
  void stop(String why) {
    whyNotPlaced = why;
  }

  void append(long offset, long size) {
    append(offset, size, OptionalInt.empty());
  }

  void append(long offset, long size, OptionalInt crc32c) {
    Claim before = previous;
    boolean again = before != null && whyNotPlaced == null && supersedes(before, offset, size);
    if (before != null
        && !again
        && whyNotPlaced == null
        && recovery.isFiltered()
        && isUnfinished(before)) {
      stop("some went into space that was freed, so order does not tell the place");
    }
    long number = again ? next - 1 : next;
    if (whyNotPlaced != null || number / perRow >= recovery.maxChunksAlongAxis()) {
      notes.unplaced(1, size);
      notes.add(
          "chunks of "
              + recovery.name()
              + " are left out: "
              + Objects.requireNonNullElse(whyNotPlaced, "it has no room for them"));
      return;
    }
    Claim claim = new Claim(position(number), offset, size, 0, crc32c, Certainty.INFERRED, false);
    recovery.include(claim.position());
    claims.add(recovery, claim);
    previous = claim;
    next = number + 1;
  }

  /**
   * Whether a claim is the last indexed chunk and was partly filled at the last flush. The first
   * chunk that is stored after it should be its next version.
   */
  private boolean isUnfinished(Claim claim) {
    return recovery.lastReached().equals(Optional.of(claim))
        && recovery.flushedGrid().region(claim.position()).get(recovery.growthAxis()).stop()
                % recovery.chunk().get(recovery.growthAxis())
            != 0
        && perRow == 1;
  }

  /**
   * Whether the bytes are a later version of the previous chunk, which they are if they differ from
   * it only where it holds the fill value.
   */
  private boolean supersedes(Claim before, long offset, long size) {
    if (!recovery.isFiltered()) {
      return before.offset() == offset;
    }
    int step = (int) recovery.dataset().type().size();
    ByteBuffer old = validator.values(recovery, before).orElse(null);
    if (old == null || !recovery.isFill(old, old.limit() - step)) {
      return false;
    }
    ByteBuffer now =
        validator.values(recovery, Claim.inferred(List.of(), offset, size)).orElse(null);
    boolean shared = false;
    for (int at = 0; now != null && at < old.limit(); at += step) {
      if (!recovery.isFill(old, at)) {
        if (!old.slice(at, step).equals(now.slice(at, step))) {
          return false;
        }
        shared = true;
      }
    }
    // Equal values mean a new chunk, since a writer does not store an unchanged chunk again.
    return shared && !old.equals(now);
  }

  private List<Long> position(long number) {
    ChunkGrid grid = recovery.grid();
    Long[] position = new Long[grid.shape().size()];
    long rest = number;
    for (int axis = position.length - 1; axis >= 0; axis--) {
      if (axis != recovery.growthAxis()) {
        position[axis] = rest % grid.count(axis);
        rest /= grid.count(axis);
      }
    }
    position[recovery.growthAxis()] = rest;
    return List.of(position);
  }
}
