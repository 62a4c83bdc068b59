package dev.chunkwatch.formats.salvage.hdf5.write;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.dataset.Datatype;
import dev.chunkwatch.formats.hdf5.dataset.HeapReferences;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.hdf5.claim.ClaimValidator;
import dev.chunkwatch.formats.salvage.hdf5.model.Claim;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.salvage.hdf5.model.StructureEncoder;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * Copies data of which only some variable-length values have their heap on disk. The others are
 * emptied, since HDF5 fails a whole read at one of them.
 */
final class SurvivingValues {
  private static final long MAX_DECODED_BYTES = 16 << 20;

  /**
   * An unfiltered copy.
   *
   * @param intact how many elements come before the first that lost a value
   * @param kept how many there are up to the last that holds anything
   */
  record Copy(long address, long intact, long kept) {}

  private final DatasetRecovery recovery;
  private final ClaimValidator validator;
  private final AddressSpace space;
  private final Datatype type;
  private long address = -1;
  private long elements;
  private long intact;
  private long kept;

  private SurvivingValues(DatasetRecovery recovery, ClaimValidator validator, AddressSpace space) {
    this.recovery = recovery;
    this.validator = validator;
    this.space = space;
    type = recovery.dataset().type();
  }

  /** Empty if nothing survives. The claim's bytes must be those that were written. */
  static Optional<Copy> copy(
      DatasetRecovery recovery,
      Claim claim,
      SalvageInput input,
      ClaimValidator validator,
      AddressSpace space) {
    SurvivingValues values = new SurvivingValues(recovery, validator, space);
    if (recovery.isFiltered()) {
      values.addDecoded(claim, input);
    } else if (claim.size() == recovery.bytes()
        || (recovery.startsAt(claim.offset()) && claim.size() < recovery.bytes())) {
      long piece = HeapReferences.pieceSize(values.type);
      for (long at = 0; at < claim.size(); at += piece) {
        values.add(input.read(claim.offset() + at, Math.min(piece, claim.size() - at)));
      }
    }
    if (values.intact < values.elements) {
      validator.noteLostValues(recovery);
    }
    return values.kept == 0
        ? Optional.empty()
        : Optional.of(new Copy(values.address, values.intact, values.kept));
  }

  private void addDecoded(Claim claim, SalvageInput input) {
    if (Math.max(claim.size(), recovery.bytes()) > MAX_DECODED_BYTES) {
      return;
    }
    try {
      ByteBuffer decoded =
          recovery
              .pipeline(claim.position())
              .decode(input.read(claim.offset(), claim.size()), claim.mask())
              .bytes();
      if (decoded.remaining() == recovery.bytes()) {
        add(ByteBuffer.allocate(decoded.remaining()).put(decoded).flip());
      }
    } catch (Defect e) {
      // The chunk stays lost.
    }
  }

  private void add(ByteBuffer piece) {
    long first = elements;
    int size = (int) type.size();
    for (int at = 0; at + size <= piece.limit(); at += size) {
      ByteBuffer element = piece.slice(at, size);
      if (!emptyLostValues(type, element) && intact == elements) {
        intact++;
      }
      elements++;
      if (!SalvageInput.isBlank(element)) {
        kept = elements;
      }
    }
    if (kept > first) {
      address = address < 0 ? space.allocate(recovery.bytes()) : address;
      space.write(
          address + first * size,
          new StructureEncoder().bytes(piece.slice(0, (int) (elements - first) * size)));
    }
  }

  /** Returns whether any was lost. */
  private boolean emptyLostValues(Datatype part, ByteBuffer bytes) {
    if (validator.findsItsHeap(part, bytes)) {
      return false;
    }
    if (part.kind() == Datatype.Kind.COMPOUND) {
      for (Datatype.Member member : part.members()) {
        emptyLostValues(
            member.type(), bytes.slice((int) member.offset(), (int) member.type().size()));
      }
    } else {
      bytes.put(0, new byte[bytes.limit()]);
    }
    return true;
  }
}
