package dev.chunkwatch.connectors.services;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedWriter;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.RandomAccessFile;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;

/** A file that grows by lines. It is opened anew each time, so that it can be rotated. */
public record LineFile(Path path) {
  /** Returns once the lines are on disk. */
  public void append(Iterable<String> lines) throws IOException {
    try (FileOutputStream out = new FileOutputStream(path.toFile(), true)) {
      boolean regular = Files.isRegularFile(path);
      Writer text = new BufferedWriter(new OutputStreamWriter(out, UTF_8));
      if (regular && endsMidLine()) {
        text.write('\n');
      }
      for (String line : lines) {
        text.write(line + "\n");
      }
      text.flush();
      if (regular) {
        out.getFD().sync();
      }
    }
  }

  /** True after a kill or a full disk. The partial line must not be joined to the next one. */
  private boolean endsMidLine() throws IOException {
    try (RandomAccessFile in = new RandomAccessFile(path.toFile(), "r")) {
      in.seek(Math.max(0, in.length() - 1));
      int last = in.read();
      return last != -1 && last != '\n';
    }
  }
}
