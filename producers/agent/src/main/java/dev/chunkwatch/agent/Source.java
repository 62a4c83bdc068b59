package dev.chunkwatch.agent;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.JournalView;
import dev.chunkwatch.schemas.Key;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a {@link Shipper} knows of a node: from its spool and {@code /proc}, or from its record. */
interface Source {
  Node node();

  /** The node's monotonic clock. */
  long now();

  /** The journals to follow from now on, beside those that are. */
  List<Feed> admit(Map<JournalName, Follower> followers, Memory memory) throws IOException;

  /** Whether any journal, or any of that run, is yet to be admitted for want of room. */
  boolean hasWaiting(@Nullable String run);

  /** Whether it shows the node as it is now, at every look, and not as it was now and then. */
  boolean isLive();

  /** Whether this process can measure the room that a target has now. */
  boolean canMeasure(Key target);

  /** One journal. */
  interface Feed extends Closeable {
    JournalName name();

    /** As far as it was shipped before. */
    Progress progress();

    JournalView journal();

    /** {@code started} is null as long as its first entry is not read. */
    Life life(Entry.@Nullable Started started) throws IOException;

    /** Kafka has all before this position. */
    void free(long position, long now) throws IOException;

    /** Kafka has all, and the writer's end. */
    void delete() throws IOException;
  }
}
