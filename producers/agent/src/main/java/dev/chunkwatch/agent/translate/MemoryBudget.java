package dev.chunkwatch.agent.translate;

import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.journal.JournalReader;
import dev.chunkwatch.schemas.Key;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/**
 * Shares the agent's 192 MB heap among its journals, so that no number or kind of them exhausts it.
 * Sizes are generous estimates of the bytes that something takes, in memory or encoded.
 */
public final class MemoryBudget {
  /** The limit for the events of one round. */
  public static final int MAX_ROUND_BYTES = 8 << 20;

  /**
   * The limit for the events of one record. With a writer and a key, it stays far below Kafka's 1
   * MB.
   */
  static final int MAX_RECORD_BYTES = 512 << 10;

  /** How much is read ahead in all. The busy journals share this much, and so do the others. */
  private static final int READ_AHEAD_BYTES = 2 << 20;

  private static final int MAX_OPEN_BYTES = 24 << 20;
  private static final int MAX_OPEN_BYTES_PER_WRITER = 8 << 20;

  /** A writer gets this much for open targets even if others have used up the total. */
  private static final int MIN_OPEN_BYTES_PER_WRITER = 8 << 10;

  private static final int RECENT_KEYS_BYTES = 16 << 20;

  /** The commonest event is not walked through, since it has only numbers. */
  private static final int RANGE_WRITE_BYTES = 192;

  private long openBytes;
  private int journals = 1;
  private int busy = 1;

  public void shareAmong(int journals, int busy) {
    this.journals = journals;
    this.busy = busy;
  }

  /** Makes room for this many more journals, which count as busy at first. */
  public void expect(int more) {
    shareAmong(journals + more, busy + more);
  }

  /** How many bytes a journal may be read ahead. */
  public int readAheadBytes(boolean isBusy) {
    return Math.min(
        JournalReader.WINDOW_BYTES, READ_AHEAD_BYTES / Math.max(1, isBusy ? busy : journals));
  }

  /** How many bytes each journal may spend on remembering the keys that it has used. */
  int recentKeysBytes() {
    return RECENT_KEYS_BYTES / Math.max(1, journals);
  }

  /** Whether a writer whose open targets take {@code held} bytes may take {@code more}. */
  boolean allowsOpen(long held, int more) {
    return held + more
        <= (openBytes + more <= MAX_OPEN_BYTES
            ? MAX_OPEN_BYTES_PER_WRITER
            : MIN_OPEN_BYTES_PER_WRITER);
  }

  /** Reserves bytes for open targets, or releases them if the size is negative. */
  void reserveForOpenTargets(long size) {
    openBytes += size;
  }

  /** The size of a key with its entry in a map. */
  static int estimateBytes(Key key) {
    return 160 + 2 * key.name().length();
  }

  /** The size of an event, or of any part of one. */
  static int estimateBytes(@Nullable Object value) {
    int size = 24;
    if (value instanceof Event event && event.getBody() instanceof RangeWrite) {
      return RANGE_WRITE_BYTES;
    } else if (value instanceof Number || value instanceof Boolean) {
      return size;
    } else if (value instanceof String text) {
      size += 3 * text.length();
    } else if (value instanceof ByteBuffer bytes) {
      size += bytes.remaining();
    } else if (value instanceof SpecificRecordBase record) {
      for (int field = record.getSchema().getFields().size() - 1; field >= 0; field--) {
        size += estimateBytes(record.get(field));
      }
    } else if (value instanceof List<?> items) {
      for (Object item : items) {
        size += estimateBytes(item);
      }
    }
    return size;
  }
}
