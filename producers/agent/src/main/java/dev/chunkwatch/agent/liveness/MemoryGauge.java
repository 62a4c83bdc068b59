package dev.chunkwatch.agent.liveness;

import java.io.Closeable;
import java.io.IOException;
import java.io.RandomAccessFile;
import org.jspecify.annotations.Nullable;

/**
 * A process's open {@code /proc/PID/statm}. It is the cheapest proof of life: only a living process
 * has memory, and the open file never passes to the next process with that pid.
 */
final class MemoryGauge implements Closeable {
  private final RandomAccessFile file;

  /** Room for the first two numbers: the pages that are mapped, and those that are resident. */
  private final byte[] text = new byte[48];

  private MemoryGauge(RandomAccessFile file) {
    this.file = file;
  }

  /** Returns null if the file cannot be opened. */
  static @Nullable MemoryGauge open(int pid) {
    try {
      return new MemoryGauge(new RandomAccessFile("/proc/" + pid + "/statm", "r"));
    } catch (IOException e) {
      return null;
    }
  }

  /** Returns 0 if the process is dying or gone, and also if only its first thread has ended. */
  long residentPages() {
    try {
      file.seek(0);
      int length = file.read(text);
      int at = 0;
      while (at < length && text[at] != ' ') {
        at++;
      }
      long pages = 0;
      for (at++; at < length && text[at] != ' '; at++) {
        pages = pages * 10 + text[at] - '0';
      }
      return pages;
    } catch (IOException e) {
      return 0;
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
