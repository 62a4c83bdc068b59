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

/** Where a shipper gets a node's journals and clock: from its spool, or from a recording. */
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

  /** Whether a journal of this run, or with null of any run, is still waiting to be admitted. */
  boolean hasWaiting(@Nullable String run);

  /** Whether it shows the node's present state, as opposed to recorded samples of its past. */
  boolean isLive();

  /** Whether this process can measure the free space under a target. */
  boolean canMeasure(Key target);

  /** One journal, with its progress and its writer's process. */
  interface SourceJournal extends Closeable {
    JournalName name();

    /** Starts at the point to which an earlier agent shipped the journal. */
    JournalProgress progress();

    JournalView journal();

    /** Watches the writer's process. {@code started} is null until the first entry is read. */
    ProcessLiveness liveness(Entry.@Nullable Started started) throws IOException;

    /** Frees the entries before this position, which Kafka has acknowledged. */
    void free(long position, long now) throws IOException;

    /** Deletes the journal, once Kafka has acknowledged all of it and the writer's end. */
    void delete() throws IOException;
  }
}
