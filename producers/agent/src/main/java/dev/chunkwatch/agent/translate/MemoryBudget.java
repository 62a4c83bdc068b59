package dev.chunkwatch.agent.translate;

import dev.chunkwatch.journal.JournalReader;
import dev.chunkwatch.schemas.Key;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/**
 * Shares the agent's 192 MB heap among its journals, so that no number or kind of them exhausts it.
 * A <em>weight</em> is a generous guess at the bytes that something takes, in memory or encoded.
 */
public final class MemoryBudget {
  /** The events of one round. */
  public static final int MAX_ROUND_BYTES = 8 << 20;

  /** The events of one record. With a writer and a key, it stays far below Kafka's 1 MB. */
  static final int MAX_RECORD_BYTES = 512 << 10;

  /** Journal bytes that are read ahead, for the busy journals and again for the others. */
  private static final int READ_AHEAD = 1 << 20;

  private static final int OPEN_BY_ALL = 24 << 20;
  private static final int OPEN_BY_ONE = 8 << 20;

  /** A writer gets this much even if others have taken all. */
  private static final int OPEN_BY_ANY = 8 << 10;

  private static final int RECENT_KEYS = 16 << 20;

  private long open;
  private int journals = 1;
  private int busy = 1;

  public void shareAmong(int journals, int busy) {
    this.journals = journals;
    this.busy = busy;
  }

  /** Makes room for so many more, which are busy at first. */
  public void expect(int more) {
    shareAmong(journals + more, busy + more);
  }

  /** How many bytes a journal may be read ahead. */
  public int window(boolean isBusy) {
    return Math.min(JournalReader.WINDOW_BYTES, READ_AHEAD / Math.max(1, isBusy ? busy : journals));
  }

  /** The weight of the keys that a journal may remember having used. */
  int recentKeys() {
    return RECENT_KEYS / Math.max(1, journals);
  }

  /** Whether a writer's open targets may weigh so much more than the {@code held} they do. */
  boolean allowsOpen(long held, int more) {
    return held + more <= (open + more <= OPEN_BY_ALL ? OPEN_BY_ONE : OPEN_BY_ANY);
  }

  /** Takes weight for open targets or, if negative, gives it back. */
  void hold(long weight) {
    open += weight;
  }

  /** Of a key with its place in a table. */
  static int estimateBytes(Key key) {
    return 160 + 2 * key.name().length();
  }

  /** Of an event, or any part of one. */
  static int estimateBytes(@Nullable Object value) {
    int weight = 24;
    if (value instanceof Number || value instanceof Boolean) {
      return weight;
    } else if (value instanceof String text) {
      weight += 3 * text.length();
    } else if (value instanceof ByteBuffer bytes) {
      weight += bytes.remaining();
    } else if (value instanceof SpecificRecordBase record) {
      for (int field = record.getSchema().getFields().size() - 1; field >= 0; field--) {
        weight += estimateBytes(record.get(field));
      }
    } else if (value instanceof List<?> items) {
      for (Object item : items) {
        weight += estimateBytes(item);
      }
    }
    return weight;
  }
}
