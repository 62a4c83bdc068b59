package dev.chunkwatch.streams.projection;

import dev.chunkwatch.avro.JobLaunch;
import dev.chunkwatch.avro.JobTarget;
import dev.chunkwatch.avro.JobTask;
import dev.chunkwatch.avro.RenameTo;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.content.ChunkLineage;
import dev.chunkwatch.streams.projection.content.ChunkRewrites;
import dev.chunkwatch.streams.projection.file.SessionEnding;
import dev.chunkwatch.streams.projection.file.WriteSession;
import dev.chunkwatch.streams.projection.file.WriterDeath;
import dev.chunkwatch.streams.projection.node.NodeSilence;
import dev.chunkwatch.streams.projection.rename.RenamedTargets;
import org.jspecify.annotations.Nullable;

/**
 * What projections tell the other rules of the same key, through {@link ProjectionContext#signal}.
 * A target's signals come first, then a job's, then a node's.
 */
public sealed interface Signal {
  /** A writer has begun to work on the target. */
  record Joined(WriteSession session) implements Signal {}

  /** A writer's work has ended with the target in order. */
  record Finished(WriteSession session) implements Signal {}

  /** A writer has ended, or its node has gone silent, before it finished the file or a chunk. */
  record Abandoned(WriteSession session, SessionEnding ending) implements Signal {}

  /** A verdict shows that a writer with dropped events did leave the target unfinished. */
  record DeathConfirmed(WriterDeath death) implements Signal {}

  /** A process has ended that was writing the target, or was the last to close it. */
  record Died(Writer writer, WriterEnd end) implements Signal {}

  /** A session that was abandoned with its node has turned out to be alive. */
  record Returned(WriteSession session) implements Signal {}

  /** A session has written data that is not flushed yet. */
  record Unflushed(WriteSession session) implements Signal {}

  /** The oldest unflushed data of a session has been flushed. */
  record Flushed(WriteSession session) implements Signal {}

  /** An exception has ended a save. */
  record SaveInterrupted(Writer writer) implements Signal {}

  /**
   * A write of a chunk that {@link ChunkRewrites} follows has begun or ended, perhaps a while ago.
   *
   * @param forksBefore how many forks the chunk's lineage had before this write
   */
  record Rewritten(
      String key, ChunkRewrites.Write write, Writer writer, ChunkLineage lineage, int forksBefore)
      implements Signal {}

  /** The target is about to be replaced. {@link TrackedTarget} still describes the old one. */
  record Replacing(WriterEvent<?> event) implements Signal {}

  /** The target has been replaced, and has a new generation. */
  record Replaced() implements Signal {}

  /** The target is about to be renamed. {@link TrackedTarget} still describes it. */
  record Leaving(WriterEvent<RenameTo> event) implements Signal {
    public RenamedTargets.Destination destination() {
      return new RenamedTargets.Destination(event.body().getTarget(), event.id());
    }
  }

  /**
   * A writer has renamed a target that holds another user's work, or with no destination has
   * deleted it. That counts for the writer's own user. For the others it is an unwatched change.
   */
  record GivenUp(Writer by, RenamedTargets.@Nullable Destination destination) implements Signal {}

  /** The rows that followed the target from its old path are about to be taken in. */
  record Arrived() implements Signal {}

  /**
   * The target was deleted, or with {@code renamed} went to another path.
   *
   * @param inUse whether some other writer had it open, and may go on writing unseen
   */
  record Gone(boolean renamed, boolean inUse) implements Signal {}

  /** Some of the target's writes are missing from the log, or are out of order in it. */
  record WritesUncertain() implements Signal {}

  /** A restore has undone some of this writer's writes, or may do so at any moment. */
  record WritesUndone(String writer) implements Signal {}

  /** A verdict has come that holds for the target as it is. */
  record Verified(Verdict verdict) implements Signal {}

  /** Since the last suspicion a new writer, watched or not, has left the target intact. */
  record Repaired() implements Signal {
    /** Why that resolves an alert. */
    public static final String REASON = "The target was written again, and is intact.";
  }

  /** Something unwatched has put another, sound target in the place of the one that was checked. */
  record Substituted() implements Signal {
    /** Why that resolves an alert. */
    public static final String REASON = "The target was replaced by a sound one.";
  }

  /** The target's own file system says that it is not there, and nothing watched deleted it. */
  record Vanished() implements Signal {}

  /** Follows {@link Verified} and {@link Repaired}, once {@link KnownFlaws} reflects them. */
  record Reviewed(Verdict verdict) implements Signal {}

  /** A run is about to begin a new attempt at its task, or at the whole job. */
  record NewAttempt(Writer run, RunStart start) implements Signal {}

  /** A run is about to be added to the job, and to replace any lost runs of its task. */
  record RunStarting(Writer run) implements Signal {}

  /** The job has no active run left. */
  record Idle(Writer run) implements Signal {}

  /** The job has written a target for the first time. */
  record Wrote(Key target) implements Signal {}

  /** The job has begun to use a target, or uses it in another way. */
  record MemberChanged(JobTarget target) implements Signal {}

  /** A task of an array has another state or attempt. */
  record TaskChanged(String index, JobTask task) implements Signal {}

  /** An MPI launch has another count of watched ranks, or with null is forgotten. */
  record LaunchChanged(String name, @Nullable JobLaunch launch) implements Signal {}

  /** An MPI launch ended with ranks unheard from. It is signalled again for each late rank. */
  record LaunchOverdue(String name, Writer run, int ranks, int seen, int unwatched)
      implements Signal {}

  /** A new attempt no longer expects the files of this glob. */
  record ExpectationWithdrawn(String glob) implements Signal {}

  /** All targets have answered a Settle, which may have been about one run. */
  record JobSettled(String id, @Nullable String run) implements Signal {}

  /** The node is silent, and what that means has changed or concerns more targets. */
  record NodeSilent(NodeSilence.Meaning meaning) implements Signal {}

  /** The node is heard from again, and has sent its backlog. */
  record NodeCaughtUp() implements Signal {}

  /** All state of the key, of whatever kind, is about to be deleted. */
  record Expiring() implements Signal {}
}
