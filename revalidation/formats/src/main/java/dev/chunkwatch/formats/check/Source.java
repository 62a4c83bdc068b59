package dev.chunkwatch.formats.check;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Stored bytes, read by position and never mapped, locked or written. Safe across threads. */
public interface Source extends Closeable {
  /** The size when it was opened. */
  long size();

  /**
   * Fills what remains of {@code into} from {@code offset}.
   *
   * @throws java.io.EOFException if the bytes end first
   */
  void read(long offset, ByteBuffer into) throws IOException;

  /** Whether reading to the end tests a checksum over all of the bytes, as in a zip file. */
  default boolean checksummed() {
    return false;
  }
}
