package dev.chunkwatch.formats.storage;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;

/** One entry of a zip file. It can only be read from its start, so going back starts again. */
final class ZipEntrySource implements ByteSource {
  private static final int SKIP_BUFFER = 64 << 10;

  private final ZipFile zip;
  private final ZipEntry entry;
  private final CRC32 checksum = new CRC32();
  private InputStream in;
  private long position;

  ZipEntrySource(ZipFile zip, ZipEntry entry) throws IOException {
    this.zip = zip;
    this.entry = entry;
    this.in = zip.getInputStream(entry);
  }

  @Override
  public long size() {
    return entry.getSize();
  }

  @Override
  public boolean checksummed() {
    return true;
  }

  @Override
  public synchronized void read(long offset, ByteBuffer into) throws IOException {
    if (offset < position) {
      in.close();
      in = zip.getInputStream(entry);
      position = 0;
      checksum.reset();
    }
    byte[] skipped = new byte[(int) Math.min(SKIP_BUFFER, offset - position)];
    while (position < offset) {
      advance(skipped, 0, (int) Math.min(skipped.length, offset - position));
    }
    advance(into.array(), into.arrayOffset() + into.position(), into.remaining());
    into.position(into.limit());
  }

  private void advance(byte[] into, int start, int length) throws IOException {
    int read;
    try {
      read = in.readNBytes(into, start, length);
    } catch (EOFException e) {
      read = -1;
    }
    if (read < length) {
      throw new ZipException("its zip entry is cut short");
    }
    checksum.update(into, start, length);
    position += length;
    if (position == size() && checksum.getValue() != entry.getCrc()) {
      throw new ZipException("it fails the zip file's checksum");
    }
  }

  @Override
  public synchronized void close() throws IOException {
    in.close();
  }
}
