package dev.chunkwatch.formats.salvage;

import dev.chunkwatch.formats.hdf5.ChunkGrid;
import dev.chunkwatch.formats.hdf5.structure.Block;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Infers places for chunks from their order, which is right for a dataset that is appended to. */
final class Appender {
  private final Rescue rescue;
  private final Judge judge;
  private final Claims claims;
  private final Notes notes;
  private final long perRow;
  private @Nullable String obstacle;
  private @Nullable Claim previous;
  private long next;

  /** With {@code ordered}, the user vouches that the chunks were written in the grid's order. */
  Appender(Rescue rescue, Judge judge, Claims claims, Notes notes, boolean ordered) {
    this.rescue = rescue;
    this.judge = judge;
    this.claims = claims;
    this.notes = notes;
    previous = rescue.lastReached().orElse(null);
    next = previous == null ? 0 : previous.position().get(rescue.axis());
    long across = 1;
    for (int axis = 0; axis < rescue.chunk().size(); axis++) {
      if (axis != rescue.axis()) {
        across *= rescue.grid().count(axis);
        next =
            next * rescue.grid().count(axis)
                + (previous == null ? 0 : previous.position().get(axis));
      }
    }
    next += previous == null ? 0 : 1;
    perRow = across;
    if (perRow <= 0 || (perRow > 1 && !ordered)) {
      obstacle =
          "it is more than one chunk wide, so order does not tell the place; --dataset "
              + rescue.name()
              + " says that they were written in the order of its grid";
    } else {
      obstacle = rescue.doubt().orElse(null);
    }
  }

  Rescue rescue() {
    return rescue;
  }

  /** The number of the next chunk. */
  long next() {
    return next;
  }

  /** Whether the writer can have stored chunks that the index does not list. */
  boolean expectsMore() {
    return perRow <= 0
        || next / perRow < rescue.room()
        || (previous != null
            && rescue.isFiltered()
            && rescue.dataset().space().maxShape().contains(Block.UNDEFINED));
  }

  /** No later chunk is placed. */
  void stop(String why) {
    obstacle = why;
  }

  void append(long offset, long size) {
    append(offset, size, OptionalInt.empty());
  }

  void append(long offset, long size, OptionalInt crc32c) {
    Claim before = previous;
    boolean again = before != null && obstacle == null && supersedes(before, offset, size);
    if (before != null
        && !again
        && obstacle == null
        && rescue.isFiltered()
        && isUnfinished(before)) {
      stop("some went into space that was freed, so order does not tell the place");
    }
    long number = again ? next - 1 : next;
    if (obstacle != null || number / perRow >= rescue.room()) {
      notes.unplaced(1, size);
      notes.add(
          "chunks of "
              + rescue.name()
              + " are left out: "
              + Objects.requireNonNullElse(obstacle, "it has no room for them"));
      return;
    }
    Claim claim = new Claim(position(number), offset, size, 0, crc32c, Certainty.INFERRED, false);
    rescue.include(claim.position());
    claims.add(rescue, claim);
    previous = claim;
    next = number + 1;
  }

  /** The first chunk that is stored after such a one is its next version. */
  private boolean isUnfinished(Claim claim) {
    return rescue.lastReached().equals(Optional.of(claim))
        && rescue.flushedGrid().region(claim.position()).get(rescue.axis()).stop()
                % rescue.chunk().get(rescue.axis())
            != 0
        && perRow == 1;
  }

  /** A later version of a chunk differs from an unfinished one only where that one has fill. */
  private boolean supersedes(Claim before, long offset, long size) {
    if (!rescue.isFiltered()) {
      return before.offset() == offset;
    }
    int step = (int) rescue.dataset().type().size();
    ByteBuffer old = judge.values(rescue, before).orElse(null);
    if (old == null || !rescue.isFill(old, old.limit() - step)) {
      return false;
    }
    ByteBuffer now = judge.values(rescue, Claim.inferred(List.of(), offset, size)).orElse(null);
    boolean shared = false;
    for (int at = 0; now != null && at < old.limit(); at += step) {
      if (!rescue.isFill(old, at)) {
        if (!old.slice(at, step).equals(now.slice(at, step))) {
          return false;
        }
        shared = true;
      }
    }
    // Two equal chunks are two chunks: nothing would have made the writer store one again.
    return shared && !old.equals(now);
  }

  private List<Long> position(long number) {
    ChunkGrid grid = rescue.grid();
    Long[] position = new Long[grid.shape().size()];
    long rest = number;
    for (int axis = position.length - 1; axis >= 0; axis--) {
      if (axis != rescue.axis()) {
        position[axis] = rest % grid.count(axis);
        rest /= grid.count(axis);
      }
    }
    position[rescue.axis()] = rest;
    return List.of(position);
  }
}
