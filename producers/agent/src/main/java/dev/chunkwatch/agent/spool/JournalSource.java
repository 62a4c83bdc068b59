package dev.chunkwatch.agent.spool;

import dev.chunkwatch.agent.liveness.ProcessLiveness;
import dev.chunkwatch.agent.translate.JournalProgress;
import dev.chunkwatch.agent.translate.MemoryBudget;
import dev.chunkwatch.agent.translate.NodeIdentity;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.JournalView;
import dev.chunkwatch.schemas.Key;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What a {@link Shipper} knows of a node: from its spool and {@code /proc}, or from its record. */
public interface JournalSource {
  NodeIdentity node();

  /** The node's monotonic clock. */
  long now();

  /**
   * Opens the journals that are not followed yet, or as many as there is room for.
   *
   * @param endedRuns those of the followed journals that belong to a {@code run} that is over
   */
  List<SourceJournal> admit(
      Set<JournalName> followed, Set<JournalName> endedRuns, MemoryBudget memory)
      throws IOException;

  /** Whether any journal, or any of that run, is yet to be admitted for want of room. */
  boolean hasWaiting(@Nullable String run);

  /** Whether it shows the node as it is now, at every look, and not as it was now and then. */
  boolean isLive();

  /** Whether this process can measure the room that a target has now. */
  boolean canMeasure(Key target);

  /** One journal. */
  interface SourceJournal extends Closeable {
    JournalName name();

    /** As far as it was shipped before. */
    JournalProgress progress();

    JournalView journal();

    /** {@code started} is null as long as its first entry is not read. */
    ProcessLiveness life(Entry.@Nullable Started started) throws IOException;

    /** Kafka has all before this position. */
    void free(long position, long now) throws IOException;

    /** Kafka has all, and the writer's end. */
    void delete() throws IOException;
  }
}
