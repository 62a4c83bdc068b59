package dev.chunkwatch.formats.storage;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.zip.CRC32C;

/** Stored bytes, read by position and never mapped, locked or written. Safe across threads. */
public interface ByteSource extends Closeable {
  /** The JDK copies each read through a native buffer of its size; this one stays in the cache. */
  int PIECE = 128 << 10;

  /** The size when it was opened. */
  long size();

  /**
   * Fills what remains of {@code into} from {@code offset}.
   *
   * @throws java.io.EOFException if the bytes end first
   */
  void read(long offset, ByteBuffer into) throws IOException;

  /** Says that a range will be read soon, so that a distant storage can fetch it meanwhile. */
  default void expect(long offset, long length) {}

  /** Gives a range of any length in order. A piece is valid only until the next. */
  default void readInPieces(long offset, long length, Consumer<ByteBuffer> pieces)
      throws IOException {
    ByteBuffer piece = ByteBuffer.allocate((int) Math.min(PIECE, length));
    for (long done = 0; done < length; done += PIECE) {
      read(offset + done, piece.clear().limit((int) Math.min(PIECE, length - done)));
      pieces.accept(piece.flip());
    }
  }

  default int crc32c(long offset, long length) throws IOException {
    CRC32C digest = new CRC32C();
    readInPieces(offset, length, digest::update);
    return (int) digest.getValue();
  }

  /** Looks beside the file that these bytes are read from. */
  default Optional<SideFile> sideFile(SideFile.Kind kind) throws IOException {
    return Optional.empty();
  }

  /** Whether reading to the end tests a checksum over all of the bytes, as in a zip file. */
  default boolean checksummed() {
    return false;
  }
}
