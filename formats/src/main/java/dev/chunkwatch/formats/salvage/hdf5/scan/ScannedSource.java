package dev.chunkwatch.formats.salvage.hdf5.scan;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.storage.ByteSource;
import java.io.IOException;
import java.nio.ByteBuffer;

/** The file's bytes with its signature put right, and a count of the work that reads have cost. */
public final class ScannedSource implements ByteSource {
  private static final int MIN_READ_COST = 64;
  private static final int MAX_WRONG_BYTES = 3;

  private final ByteSource source;
  private final long signatureAt;
  private long work;

  private ScannedSource(ByteSource source, long signatureAt) {
    this.source = source;
    this.signatureAt = signatureAt;
  }

  /** Restores the signature where the rest of a superblock shows that one was there. */
  public static ScannedSource of(SalvageInput input, SalvageNotes notes) throws IOException {
    long intact = Superblock.locate(input.source());
    long end = intact < 0 ? input.size() - Superblock.SIGNATURE.length() : intact;
    for (long at = 0; at < end; at = Math.max(512, 2 * at)) {
      ScannedSource repaired = new ScannedSource(input.source(), at);
      if ((at == 0 || wrongBytes(input, at) <= MAX_WRONG_BYTES) && repaired.hasSuperblock()) {
        notes.add("the file's signature was damaged, and is restored");
        return repaired;
      }
    }
    return new ScannedSource(input.source(), -1);
  }

  private static int wrongBytes(SalvageInput input, long at) {
    ByteBuffer found = input.read(at, Superblock.SIGNATURE.length());
    int wrong = 0;
    for (int i = 0; i < found.limit(); i++) {
      wrong += found.get(i) == (byte) Superblock.SIGNATURE.charAt(i) ? 0 : 1;
    }
    return wrong;
  }

  private boolean hasSuperblock() throws IOException {
    try {
      return Superblock.read(this).base() == signatureAt;
    } catch (Defect e) {
      return false;
    }
  }

  /** About how many bytes have been read. */
  long work() {
    return work;
  }

  @Override
  public long size() {
    return source.size();
  }

  @Override
  public void read(long offset, ByteBuffer into) throws IOException {
    int start = into.position();
    int length = into.remaining();
    work += Math.max(MIN_READ_COST, length);
    if (length > 0) {
      source.read(offset, into);
    }
    for (int i = 0; signatureAt >= 0 && i < Superblock.SIGNATURE.length(); i++) {
      long at = signatureAt + i - offset;
      if (at >= 0 && at < length) {
        into.put(start + (int) at, (byte) Superblock.SIGNATURE.charAt(i));
      }
    }
  }

  /** Its owner closes the original. */
  @Override
  public void close() {}
}
