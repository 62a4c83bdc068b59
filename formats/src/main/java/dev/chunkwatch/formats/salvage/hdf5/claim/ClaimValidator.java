package dev.chunkwatch.formats.salvage.hdf5.claim;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.hdf5.dataset.Datatype;
import dev.chunkwatch.formats.hdf5.dataset.HeapReferences;
import dev.chunkwatch.formats.hdf5.filter.Filter;
import dev.chunkwatch.formats.salvage.Certainty;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.hdf5.model.Claim;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.schemas.FindingKind;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;

/** Tests claims against the file: whether their bytes are there, match their digest and decode. */
public final class ClaimValidator {
  /** Chunks are decoded in memory, in up to three buffers of about this size. */
  private static final long MAX_CHUNK_BYTES =
      Math.min(1 << 30, Runtime.getRuntime().maxMemory() / 6);

  private final SalvageInput input;
  private final HeapReferences references;
  private final SalvageNotes notes;

  public ClaimValidator(SalvageInput input, HeapReferences references, SalvageNotes notes) {
    this.input = input;
    this.references = references;
    this.notes = notes;
  }

  /** Whether the bytes are in the file, and are those that were written if a digest can tell. */
  public boolean isStored(Claim claim) {
    return input.holds(claim.offset(), claim.size())
        && (claim.crc32c().isEmpty()
            || claim.crc32c().getAsInt() == input.crc32c(claim.offset(), claim.size()));
  }

  /**
   * Decodes a claim whose bytes are stored, and returns the best certainty that the result allows.
   */
  public Certainty certaintyFromDecoding(DatasetRecovery recovery, Claim claim) {
    boolean plain =
        Integer.numberOfTrailingZeros(~claim.mask()) >= recovery.dataset().filters().size();
    Datatype type = recovery.dataset().type();
    try {
      if (plain && claim.size() != recovery.bytes()) {
        boolean isStart = recovery.startsAt(claim.offset()) && claim.size() < recovery.bytes();
        return isStart && !type.usesHeap() ? Certainty.RECOVERED : Certainty.LOST;
      } else if (plain) {
        long piece = HeapReferences.pieceSize(type);
        for (long at = 0; type.usesHeap() && at < claim.size(); at += piece) {
          references.check(
              type, input.read(claim.offset() + at, Math.min(piece, claim.size() - at)));
        }
      } else if (type.usesHeap()) {
        references.check(
            type,
            recovery
                .pipeline(claim.position())
                .decode(stored(recovery, claim), claim.mask())
                .bytes());
      } else {
        recovery.pipeline(claim.position()).check(stored(recovery, claim), claim.mask());
        for (Filter filter : recovery.dataset().filters()) {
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
          "chunks of " + recovery.name() + " are kept without being decoded: " + e.getMessage());
      return claim.crc32c().isPresent() ? Certainty.RECOVERED : Certainty.INFERRED;
    }
  }

  /**
   * Whether a variable-length fill value is missing from its heap. HDF5 reads nothing of a dataset
   * without it.
   */
  public boolean isFillValueLost(DatasetRecovery recovery) {
    try {
      references.check(recovery.dataset().type(), recovery.dataset().fill().value());
      return false;
    } catch (Defect e) {
      notes.add("the fill value of " + recovery.name() + " is lost, and is now the empty value");
      return true;
    }
  }

  public Optional<ByteBuffer> values(DatasetRecovery recovery, Claim claim) {
    try {
      return Optional.of(
          recovery
              .pipeline(claim.position())
              .decode(stored(recovery, claim), claim.mask())
              .bytes()
              .slice());
    } catch (Defect e) {
      return Optional.empty();
    }
  }

  /** Whether the last element within the dataset is fill, as in a chunk that was not finished. */
  public boolean endsInFill(DatasetRecovery recovery, Claim claim) {
    List<Range> region = recovery.grid().region(claim.position());
    long last = 0;
    for (int axis = 0; axis < region.size(); axis++) {
      last =
          last * recovery.chunk().get(axis)
              + region.get(axis).stop()
              - region.get(axis).start()
              - 1;
    }
    long size = recovery.dataset().type().size();
    long at = last * size;
    return recovery.isFiltered()
        ? values(recovery, claim).map(values -> recovery.isFill(values, (int) at)).orElse(false)
        : recovery.isFill(input.read(claim.offset() + at, size), 0);
  }

  /**
   * Where the kept data ends along the growth axis. Fill values at the end of the last chunks are
   * not data, and neither are zeros that no flush covers in a dataset without a fill value.
   */
  public long endOfData(DatasetRecovery recovery) {
    long end = 0;
    for (Claim claim : recovery.kept().front()) {
      end = Math.max(end, recovery.isChunked() ? endIn(recovery, claim) : recovery.length());
    }
    return end;
  }

  private long endIn(DatasetRecovery recovery, Claim claim) {
    int axis = recovery.growthAxis();
    List<Long> chunk = recovery.chunk();
    Range rows = recovery.grid().region(claim.position()).get(axis);
    ByteBuffer values = chunk.get(axis) == 1 ? null : values(recovery, claim).orElse(null);
    if (values == null) {
      return rows.stop();
    }
    int size = (int) recovery.dataset().type().size();
    long stride = chunk.stream().skip(axis + 1L).reduce(1L, (a, b) -> a * b);
    ByteBuffer fill = recovery.dataset().fill().value();
    boolean zeros = !fill.hasRemaining();
    ByteBuffer empty = zeros ? ByteBuffer.allocate(size) : fill;
    long end = Math.max(rows.start(), zeros ? Math.min(rows.stop(), recovery.flushedLength()) : 0);
    for (int at = values.limit() - size; at >= 0 && end < rows.stop(); at -= size) {
      long row = rows.start() + at / size / stride % chunk.get(axis);
      if (row >= end && row < rows.stop() && !values.slice(at, size).equals(empty)) {
        end = row + 1;
      }
    }
    return end;
  }

  /** Whether a dataset in one piece was given room, and then nothing but its fill value. */
  public boolean isUnwritten(DatasetRecovery recovery) {
    ByteBuffer fill = recovery.dataset().fill().value();
    if (recovery.isChunked() || (recovery.length() == 1 && !fill.hasRemaining())) {
      return false;
    }
    int size = (int) recovery.dataset().type().size();
    for (Claim claim : recovery.kept().front()) {
      ByteBuffer values =
          claim.size() > SalvageInput.PIECE ? null : values(recovery, claim).orElse(null);
      for (int at = 0; values != null && at + size <= values.limit(); at += size) {
        if (!recovery.isFill(values, at)) {
          return false;
        }
      }
      return values != null;
    }
    return false;
  }

  /** Whether all variable-length values of these elements are in the file. */
  public boolean findsItsHeap(Datatype type, ByteBuffer elements) {
    try {
      references.check(type, elements);
      return true;
    } catch (Defect e) {
      return false;
    }
  }

  public void noteLostValues(DatasetRecovery recovery) {
    notes.add(
        "variable-length values of "
            + recovery.name()
            + " are lost with their heap, and read as empty");
  }

  public void leaveOut(Claim claim) {
    notes.unplaced(1, claim.size());
  }

  private ByteBuffer stored(DatasetRecovery recovery, Claim claim) throws Defect {
    if (claim.size() <= 0 || claim.size() / 2 > recovery.bytes() + SalvageInput.PIECE) {
      throw Defect.damaged(FindingKind.WRONG_SIZE, "the chunk has an impossible size");
    }
    if (Math.max(claim.size(), recovery.bytes()) > MAX_CHUNK_BYTES) {
      throw Defect.unverified(
          FindingKind.LIMIT, "they are too large for the memory that is allowed");
    }
    return input.read(claim.offset(), claim.size());
  }
}
