package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What is known of the file or store at one key. {@link TargetLifecycle} keeps it. */
public final class TrackedTarget {
  static final Table<TrackedTarget> TABLE = new Table<>("target", TrackedTarget.class);

  /** False for a file that ranks opened together, until one of them shows what it is. */
  public boolean known;

  public Family family = Family.UNKNOWN;
  public boolean removed;

  /** Names the event that last created, emptied or replaced it. */
  public String generation = "";

  /** When that was, and when a writer last opened it, by the broker's clock. */
  long renewedAt;

  long openedAt;

  public @Nullable Writer lastWriter;

  /** Sessions, not counting those on a lost node. */
  public int writers;

  /** Counts whatever may have altered its bytes, and so tells a stale verdict. */
  public long changes;

  public long changedAt;
  public long bytesWritten;

  /** How far into the file this generation's writes reach. */
  public long extent;

  /** The sum over its sessions. */
  public long unflushed;

  /** Whether {@link #bytesWritten} counts every write since the file was created. */
  public boolean seenWhole;

  /** Whether its last writer finished it. */
  public boolean closed;

  /** To read; a fresh one if nothing is known. */
  public static TrackedTarget of(RuleContext step) {
    return Objects.requireNonNullElseGet(step.rows().get(TABLE), TrackedTarget::new);
  }

  public static TrackedTarget edit(RuleContext step) {
    return step.rows().edit(TABLE, TrackedTarget::new);
  }

  /** The user whose data it is, as far as is known. */
  public @Nullable String owner() {
    return lastWriter == null ? null : lastWriter.getUser();
  }

  /** Whether there is something to check or to warn of. */
  public boolean exists() {
    return known && !removed;
  }
}
