package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What is known of the file or store at one key. {@link TargetLifecycle} keeps it. */
public final class TrackedTarget {
  static final Table<TrackedTarget> TABLE = new Table<>("target", TrackedTarget.class);

  /** False for a file that ranks opened together, until one of them shows what it is. */
  boolean known;

  Family family = Family.UNKNOWN;
  boolean removed;

  /** The id of the event that last created, emptied or replaced it. */
  String generation = "";

  /** When that was, and when a writer last opened it, by the broker's clock. */
  long renewedAt;

  long openedAt;

  @Nullable Writer lastWriter;

  /** The last writer of another user than that one's. */
  @Nullable Writer earlierWriter;

  /** The last writer who lost that place by being unable to read it, until anybody writes again. */
  @Nullable Writer refusedWriter;

  /** The user who has reported that it is renamed or deleted, until a check finds it here. */
  @Nullable String goneFor;

  /** The key that this generation was renamed from. */
  @Nullable String movedInFrom;

  /** Sessions, not counting those on a lost node. */
  int writers;

  /** Counts whatever may have altered its bytes. A verdict from a lower count is stale. */
  long changes;

  long changedAt;
  long bytesWritten;

  /** How far into the file this generation's writes reach. */
  long extent;

  /** The sum of its sessions' unflushed bytes. */
  long unflushed;

  /** Whether {@link #bytesWritten} counts every write since the file was created. */
  boolean seenWhole;

  /** Whether its last writer finished it. */
  boolean closed;

  /**
   * Whether an event was overtaken by another node's deleting the target and making it anew, as a
   * write that its agent held can be.
   */
  public static boolean isOfEarlierGeneration(RuleContext context, WriterEvent<?> event) {
    return event.time().toEpochMilli() < of(context).renewedAt
        && WriteSession.of(context, event.writer()) == null;
  }

  /** For reading. It is empty if nothing is known. */
  public static TrackedTarget of(RuleContext context) {
    return Objects.requireNonNullElseGet(context.rows().get(TABLE), TrackedTarget::new);
  }

  static TrackedTarget edit(ProjectionContext context) {
    return context.rows().edit(TABLE, TrackedTarget::new);
  }

  /** Takes a user's word that something is at the path, so that it can be checked. */
  public static void assumeExists(ProjectionContext context) {
    TrackedTarget target = edit(context);
    target.known = true;
    target.removed = false;
  }

  void writtenBy(@Nullable Writer writer) {
    if (lastWriter != null && writer != null && !lastWriter.getUser().equals(writer.getUser())) {
      earlierWriter = lastWriter;
    }
    lastWriter = writer;
    refusedWriter = null;
  }

  /** Whether what this writer writes here begins a new target. */
  public boolean isGoneFor(Writer writer) {
    return removed || writer.getUser().equals(goneFor);
  }

  /** Makes the refused writer the last one again, if it is this user's, who has now read it. */
  public static void readBy(ProjectionContext context, String user) {
    Writer refused = of(context).refusedWriter;
    if (refused != null && refused.getUser().equals(user)) {
      edit(context).writtenBy(refused);
    }
  }

  public @Nullable Writer refusedWriter() {
    return refusedWriter;
  }

  public @Nullable Writer earlierWriter() {
    return earlierWriter;
  }

  /** Gives the target back to the user who wrote it before, if there is one. */
  public static void forgetLastWriter(ProjectionContext context) {
    TrackedTarget target = edit(context);
    target.refusedWriter = target.lastWriter;
    target.lastWriter = target.earlierWriter;
    target.earlierWriter = null;
  }

  /** The user whose data it is, as far as is known. */
  public @Nullable String owner() {
    return lastWriter == null ? null : lastWriter.getUser();
  }

  /** Whether there is something to check or to warn of. */
  public boolean exists() {
    return known && !removed;
  }

  public boolean known() {
    return known;
  }

  public Family family() {
    return family;
  }

  public boolean removed() {
    return removed;
  }

  public String generation() {
    return generation;
  }

  public @Nullable Writer lastWriter() {
    return lastWriter;
  }

  public int writers() {
    return writers;
  }

  public long changes() {
    return changes;
  }

  public long changedAt() {
    return changedAt;
  }

  public long bytesWritten() {
    return bytesWritten;
  }

  public long extent() {
    return extent;
  }

  public long unflushed() {
    return unflushed;
  }

  public boolean seenWhole() {
    return seenWhole;
  }

  public boolean closed() {
    return closed;
  }
}
