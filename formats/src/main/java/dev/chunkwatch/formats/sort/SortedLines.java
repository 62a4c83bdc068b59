package dev.chunkwatch.formats.sort;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Sorts any number of lines, through temporary files once they would crowd the heap. */
public final class SortedLines implements Closeable {
  private static final int CHARACTERS_IN_MEMORY = 6 << 20;

  private final int maxCharacters;
  private final List<String> lines = new ArrayList<>();
  private final List<FileChannel> runs = new ArrayList<>();
  private long characters;

  /** Lines in order, then null. */
  public interface Cursor {
    @Nullable String next() throws IOException;
  }

  private record Head(String line, Cursor rest) {}

  public SortedLines() {
    this(CHARACTERS_IN_MEMORY);
  }

  SortedLines(int maxCharacters) {
    this.maxCharacters = maxCharacters;
  }

  public void add(String line) {
    lines.add(line);
    characters += line.length();
    if (characters > maxCharacters) {
      try {
        spill();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  /** May be called once. */
  public Cursor sorted() throws IOException {
    Collections.sort(lines);
    Iterator<String> rest = lines.iterator();
    Queue<Head> heads = new PriorityQueue<>(Comparator.comparing(Head::line));
    advance(() -> rest.hasNext() ? rest.next() : null, heads);
    for (FileChannel run : runs) {
      advance(new BufferedReader(Channels.newReader(run.position(0), UTF_8))::readLine, heads);
    }
    return () -> {
      Head least = heads.poll();
      if (least == null) {
        return null;
      }
      advance(least.rest(), heads);
      return least.line();
    };
  }

  private static void advance(Cursor cursor, Queue<Head> heads) throws IOException {
    String line = cursor.next();
    if (line != null) {
      heads.add(new Head(line, cursor));
    }
  }

  private void spill() throws IOException {
    // On Unix this unlinks the file at once, so even a killed process leaves nothing behind.
    FileChannel run =
        FileChannel.open(
            Files.createTempFile("chunkwatch", ".lines"),
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE);
    runs.add(run);
    Collections.sort(lines);
    Writer out = new BufferedWriter(Channels.newWriter(run, UTF_8));
    for (String line : lines) {
      out.append(line).append('\n');
    }
    out.flush();
    lines.clear();
    characters = 0;
  }

  @Override
  public void close() throws IOException {
    for (FileChannel run : runs) {
      run.close();
    }
  }
}
