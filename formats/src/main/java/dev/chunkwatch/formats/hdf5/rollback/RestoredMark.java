package dev.chunkwatch.formats.hdf5.rollback;

import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.storage.ByteSource;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * The zeros after the end of a file that was rolled back. Readers ignore them, they travel with a
 * copy, and any HDF5 writer cuts them off when it closes the file.
 */
public final class RestoredMark {
  public static final int BYTES = 1021;

  private RestoredMark() {}

  public static boolean isOn(ByteSource file, Superblock superblock) throws IOException {
    long end = superblock.recordedEnd();
    if (superblock.unclosed() || end <= 0 || file.size() - BYTES != end) {
      return false;
    }
    ByteBuffer tail = ByteBuffer.allocate(BYTES);
    file.read(end, tail);
    return tail.flip().equals(ByteBuffer.allocate(BYTES));
  }
}
