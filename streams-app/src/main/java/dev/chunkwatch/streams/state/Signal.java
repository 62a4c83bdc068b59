package dev.chunkwatch.streams.state;

import dev.chunkwatch.avro.RenameTo;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Act;

/** What rules under one key tell each other, through {@link Step#signal}. */
public sealed interface Signal {
  /** A writer has begun to work on the target. */
  record Joined(Session session) implements Signal {}

  /** A writer's work has ended with the target in order. */
  record Finished(Session session) implements Signal {}

  /** A writer's work has ended, or its node gone silent, before it finished the file or a chunk. */
  record Abandoned(Session session, Ending ending) implements Signal {}

  /** A process is gone that was writing the target, or was the last to close it. */
  record Died(Writer writer, WriterEnd end) implements Signal {}

  /** A session that was abandoned with its node has turned out to be alive. */
  record Returned(Session session) implements Signal {}

  /** The job has written data that is not flushed yet. */
  record Unflushed(Session session) implements Signal {}

  /** The oldest unflushed data of a session has been flushed. */
  record Flushed(Session session) implements Signal {}

  /** What the path holds is about to be replaced; the {@link Target} still describes the old. */
  record Replacing(Act<?> act) implements Signal {}

  /** The target is about to go to another path; the {@link Target} still describes it. */
  record Leaving(Act<RenameTo> act) implements Signal {
    Renames.Destination destination() {
      return new Renames.Destination(act.body().getTarget(), act.id());
    }
  }

  /** The rows that followed the target from its old path are about to be taken in. */
  record Arrived() implements Signal {}

  /** Events have come that are older than another writer's before them. */
  record Disordered() implements Signal {}

  /** The target has been replaced, and has a new generation. */
  record Renewed() implements Signal {}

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
  record Mended() implements Signal {}

  /** All is about to be forgotten. */
  record Expiring() implements Signal {}

  /** The job has written a target for the first time. */
  record Wrote(Key target) implements Signal {}

  /** A run is about to begin a new attempt at its task, or at the whole job. */
  record NewAttempt(Writer run, RunStart start) implements Signal {}

  /** The job has no run left. */
  record Idle(Writer run) implements Signal {}
}
