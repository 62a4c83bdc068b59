package dev.chunkwatch.formats.salvage;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.hdf5.HeapReferences;
import dev.chunkwatch.formats.hdf5.filter.Filter;
import dev.chunkwatch.formats.hdf5.structure.Datatype;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;

/** Looks at the bytes that a claim names. */
final class Judge {
  /** Chunks are decoded in memory, in up to three buffers of about this size. */
  private static final long LARGEST = Math.min(1 << 30, Runtime.getRuntime().maxMemory() / 6);

  private final Input input;
  private final HeapReferences references;
  private final Notes notes;

  Judge(Input input, HeapReferences references, Notes notes) {
    this.input = input;
    this.references = references;
    this.notes = notes;
  }

  /** Whether the bytes are in the file, and are those that were written if a digest can tell. */
  boolean isThere(Claim claim) {
    return input.holds(claim.offset(), claim.size())
        && (claim.crc32c().isEmpty()
            || claim.crc32c().getAsInt() == input.crc32c(claim.offset(), claim.size()));
  }

  /** The most that can be said for bytes that are there, from whether they decode. */
  Certainty decodes(Rescue rescue, Claim claim) {
    boolean plain =
        Integer.numberOfTrailingZeros(~claim.mask()) >= rescue.dataset().filters().size();
    Datatype type = rescue.dataset().type();
    try {
      if (plain && claim.size() != rescue.bytes()) {
        boolean isStart = rescue.startsAt(claim.offset()) && claim.size() < rescue.bytes();
        return isStart && !type.usesHeap() ? Certainty.RECOVERED : Certainty.LOST;
      } else if (plain) {
        long piece = HeapReferences.pieceSize(type);
        for (long at = 0; type.usesHeap() && at < claim.size(); at += piece) {
          references.check(
              type, input.read(claim.offset() + at, Math.min(piece, claim.size() - at)));
        }
      } else if (type.usesHeap()) {
        references.check(
            type, rescue.pipeline().decode(stored(rescue, claim), claim.mask()).bytes());
      } else {
        rescue.pipeline().check(stored(rescue, claim), claim.mask());
        for (Filter filter : rescue.dataset().filters()) {
          if (!filter.isSupported()) {
            throw filter.unsupported();
          }
        }
      }
      return Certainty.RECOVERED;
    } catch (Defect e) {
      if (e.finding().outcome() != Outcome.UNVERIFIED) {
        return Certainty.LOST;
      }
      notes.add(
          "chunks of " + rescue.name() + " are kept without being decoded: " + e.getMessage());
      return claim.crc32c().isPresent() ? Certainty.RECOVERED : Certainty.INFERRED;
    }
  }

  /**
   * A variable-length fill value lies in a heap, and HDF5 reads nothing of a dataset without it.
   */
  boolean hasLostItsFill(Rescue rescue) {
    try {
      references.check(rescue.dataset().type(), rescue.dataset().fill().value());
      return false;
    } catch (Defect e) {
      notes.add("the fill value of " + rescue.name() + " is lost, and is now the empty value");
      return true;
    }
  }

  Optional<ByteBuffer> values(Rescue rescue, Claim claim) {
    try {
      return Optional.of(
          rescue.pipeline().decode(stored(rescue, claim), claim.mask()).bytes().slice());
    } catch (Defect e) {
      return Optional.empty();
    }
  }

  /** Whether the last element within the dataset is fill, as in a chunk that was not finished. */
  boolean endsInFill(Rescue rescue, Claim claim) {
    List<Range> region = rescue.grid().region(claim.position());
    long last = 0;
    for (int axis = 0; axis < region.size(); axis++) {
      last =
          last * rescue.chunk().get(axis) + region.get(axis).stop() - region.get(axis).start() - 1;
    }
    long size = rescue.dataset().type().size();
    long at = last * size;
    return rescue.isFiltered()
        ? values(rescue, claim).map(values -> rescue.isFill(values, (int) at)).orElse(false)
        : rescue.isFill(input.read(claim.offset() + at, size), 0);
  }

  void leaveOut(Claim claim) {
    notes.unplaced(1, claim.size());
  }

  private ByteBuffer stored(Rescue rescue, Claim claim) throws Defect {
    if (claim.size() <= 0 || claim.size() / 2 > rescue.bytes() + Input.PIECE) {
      throw Defect.damaged("wrong-size", "the chunk has an impossible size");
    }
    if (Math.max(claim.size(), rescue.bytes()) > LARGEST) {
      throw Defect.unverified("limit", "they are too large for the memory that is allowed");
    }
    return input.read(claim.offset(), claim.size());
  }
}
