package dev.chunkwatch.agent.spool;

import dev.chunkwatch.agent.liveness.LocalProcess;
import dev.chunkwatch.agent.liveness.ProcessLiveness;
import dev.chunkwatch.agent.translate.JournalProgress;
import dev.chunkwatch.agent.translate.MemoryBudget;
import dev.chunkwatch.agent.translate.NodeIdentity;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.JournalReader;
import dev.chunkwatch.journal.JournalView;
import dev.chunkwatch.journal.Spool;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** A journal in this host's spool. */
final class SpooledJournal implements JournalSource.SourceJournal {
  /** Intervals are aligned for all journals, so that the spool's folder seldom changes. */
  private static final long SAVE_INTERVAL_NANOS = 120_000_000_000L;

  private final JournalName name;
  private final NodeIdentity node;
  private final ProgressFile progressFile;
  private final JournalProgress progress;
  private final JournalReader reader;
  private final Runnable whenShipped;
  private long savedAt = System.nanoTime();

  SpooledJournal(
      Spool spool,
      JournalName name,
      int oldestSegment,
      NodeIdentity node,
      MemoryBudget memory,
      Runnable whenShipped) {
    this.name = name;
    this.node = node;
    this.whenShipped = whenShipped;
    progressFile = new ProgressFile(spool, name);
    progress = progressFile.load(oldestSegment, memory);
    reader = new JournalReader(spool, name, oldestSegment, progress.position);
  }

  @Override
  public JournalName name() {
    return name;
  }

  @Override
  public JournalProgress progress() {
    return progress;
  }

  @Override
  public JournalView journal() {
    return reader;
  }

  @Override
  public ProcessLiveness liveness(Entry.@Nullable Started started) throws IOException {
    return new LocalProcess(name.pid(), started, node.bootId(), node.pidNamespace());
  }

  @Override
  public void free(long position, long now) throws IOException {
    boolean due =
        position != progress.position && now / SAVE_INTERVAL_NANOS != savedAt / SAVE_INTERVAL_NANOS;
    if (due || reader.hasSegmentsBefore(position)) {
      progress.position = position;
      savedAt = now;
      try {
        progressFile.save(progress);
      } finally {
        // Delete even if the save failed: in a full spool, the writer's need for space comes first.
        reader.deleteSegmentsBefore(position);
      }
    }
  }

  @Override
  public void delete() throws IOException {
    whenShipped.run();
    reader.delete();
    progressFile.delete();
  }

  @Override
  public void close() throws IOException {
    reader.close();
  }
}
