package dev.chunkwatch.revalidator.verdict;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.avro.ChunkList;
import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.salvage.KnownDamage;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Counts the chunks that have one kind of fault, and keeps the names of the first few. */
public final class ChunkNameList {
  private static final int MAX_NAMES = 100;
  private static final int MAX_BYTES = 12_000;
  private static final int MAX_NAME_LENGTH = 1000;

  private final List<String> names = new ArrayList<>();
  private long count;
  private int bytes;

  /** A key in a store, or else "dataset/0.1". */
  public static String of(Chunk chunk) {
    String key = chunk.key();
    return key != null ? key : of(chunk.array(), chunk.position());
  }

  static String of(String array, List<Long> position) {
    return KnownDamage.nameOf(array, position);
  }

  public void add(String name) {
    count++;
    if (names.size() < MAX_NAMES && bytes < MAX_BYTES) {
      String kept = VerdictConverter.shorten(name, MAX_NAME_LENGTH);
      names.add(kept);
      bytes += kept.getBytes(UTF_8).length;
    }
  }

  long count() {
    return count;
  }

  /** Null if there are none. */
  public @Nullable ChunkList toRecord() {
    return count == 0 ? null : new ChunkList(count, List.copyOf(names));
  }
}
