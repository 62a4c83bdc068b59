package dev.chunkwatch.streams.projection;

import dev.chunkwatch.avro.RenameTo;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.file.SessionEnding;
import dev.chunkwatch.streams.projection.file.WriteSession;
import dev.chunkwatch.streams.projection.rename.RenamedTargets;

/** What rules under one key tell each other, through {@link Step#signal}. */
public sealed interface Signal {
  /** A writer has begun to work on the target. */
  record Joined(WriteSession session) implements Signal {}

  /** A writer's work has ended with the target in order. */
  record Finished(WriteSession session) implements Signal {}

  /** A writer's work has ended, or its node gone silent, before it finished the file or a chunk. */
  record Abandoned(WriteSession session, SessionEnding ending) implements Signal {}

  /** A process is gone that was writing the target, or was the last to close it. */
  record Died(Writer writer, WriterEnd end) implements Signal {}

  /** A session that was abandoned with its node has turned out to be alive. */
  record Returned(WriteSession session) implements Signal {}

  /** The job has written data that is not flushed yet. */
  record Unflushed(WriteSession session) implements Signal {}

  /** The oldest unflushed data of a session has been flushed. */
  record Flushed(WriteSession session) implements Signal {}

  /**
   * What the path holds is about to be replaced; the {@link TrackedTarget} still describes the old.
   */
  record Replacing(WriterEvent<?> act) implements Signal {}

  /** The target is about to go to another path; the {@link TrackedTarget} still describes it. */
  record Leaving(WriterEvent<RenameTo> act) implements Signal {
    public RenamedTargets.Destination destination() {
      return new RenamedTargets.Destination(act.body().getTarget(), act.id());
    }
  }

  /** The rows that followed the target from its old path are about to be taken in. */
  record Arrived() implements Signal {}

  /** Events have come that are older than another writer's before them. */
  record WritesUncertain() implements Signal {}

  /** The target has been replaced, and has a new generation. */
  record Replaced() implements Signal {}

  /**
   * The target was deleted, or with {@code renamed} went to another path.
   *
   * @param inUse whether some other writer had it open, and may write on unseen
   */
  record Gone(boolean renamed, boolean inUse) implements Signal {}

  /** Asks for the whole target to be checked as soon as nobody writes it. */
  record Suspicion() implements Signal {}

  /** A verdict has come that holds for the target as it is. */
  record Verified(Verdict verdict) implements Signal {}

  /**
   * Since the last suspicion a new writer, watched or not, has finished the target, and it is
   * intact.
   */
  record Repaired() implements Signal {}

  /** All is about to be forgotten. */
  record Expiring() implements Signal {}

  /** The job has written a target for the first time. */
  record Wrote(Key target) implements Signal {}

  /** A run is about to begin a new attempt at its task, or at the whole job. */
  record NewAttempt(Writer run, RunStart start) implements Signal {}

  /** The job has no run left. */
  record Idle(Writer run) implements Signal {}
}
