package dev.chunkwatch.revalidator.digests;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Keeps digest pages out of the heap while their requests wait. They go to temporary files that
 * have no name, so that even a killed revalidator leaves none behind.
 */
public final class DigestPageStore {
  private static final long SEGMENT_BYTES = 64 << 20;

  /** An empty file up to this size is used again, so that a small check need not make one. */
  private static final long KEPT_BYTES = 1 << 20;

  private @Nullable Segment current;

  /** Where one page is. */
  record Slot(Segment segment, long offset, int length) {}

  /**
   * One temporary file. It is not a channel, which an interrupt of one check would close for all.
   */
  static final class Segment {
    private final RandomAccessFile file;
    private long end;
    private int pages;

    private Segment() throws IOException {
      Path path = Files.createTempFile("chunkwatch-digests", null);
      try {
        file = new RandomAccessFile(path.toFile(), "rw");
      } finally {
        Files.delete(path);
      }
    }
  }

  synchronized Slot put(byte[] page) throws IOException {
    Segment segment = current;
    if (segment == null || segment.end >= SEGMENT_BYTES) {
      segment = new Segment();
      current = segment;
    }
    segment.file.seek(segment.end);
    segment.file.write(page);
    segment.end += page.length;
    segment.pages++;
    return new Slot(segment, segment.end - page.length, page.length);
  }

  synchronized byte[] get(Slot slot) throws IOException {
    byte[] page = new byte[slot.length()];
    slot.segment().file.seek(slot.offset());
    slot.segment().file.readFully(page);
    return page;
  }

  synchronized void free(Slot slot) {
    Segment segment = slot.segment();
    if (--segment.pages == 0 && segment == current && segment.end < KEPT_BYTES) {
      segment.end = 0;
    } else if (segment.pages == 0) {
      current = segment == current ? null : current;
      try {
        segment.file.close();
      } catch (IOException e) {
        // Nothing in it is needed any more.
      }
    }
  }
}
