package dev.chunkwatch.formats.hdf5.rollback;

import dev.chunkwatch.formats.codec.Lookup3;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.storage.ByteSource;
import java.io.IOException;
import java.nio.ByteBuffer;

/** An HDF5 file up to its recorded end, without the flags that say that a writer has it open. */
public final class ClosedView implements ByteSource {
  private static final int WRITING_OR_SWMR = 5;

  private final ByteSource file;
  private final Superblock superblock;
  private final ByteBuffer closed;

  public ClosedView(ByteSource file, Superblock superblock) throws IOException {
    this.file = file;
    this.superblock = superblock;
    closed = LogHeader.read(file, superblock.base(), superblock.size());
    int flagsAt = superblock.version() < 2 ? 20 : 11;
    closed.put(flagsAt, (byte) (closed.get(flagsAt) & ~WRITING_OR_SWMR));
    if (superblock.version() >= 2) {
      int covered = superblock.size() - Integer.BYTES;
      byte[] fields = new byte[covered];
      closed.get(0, fields);
      closed.putInt(covered, Lookup3.hash(fields, 0, covered));
    }
  }

  @Override
  public long size() {
    return superblock.recordedEnd();
  }

  @Override
  public void read(long offset, ByteBuffer into) throws IOException {
    int start = into.position();
    long from = Math.max(offset, superblock.base());
    long to = Math.min(offset + into.remaining(), superblock.base() + superblock.size());
    file.read(offset, into);
    if (from < to) {
      into.put(
          start + (int) (from - offset),
          closed,
          (int) (from - superblock.base()),
          (int) (to - from));
    }
  }

  @Override
  public void close() {}
}
