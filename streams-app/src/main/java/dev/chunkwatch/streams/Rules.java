package dev.chunkwatch.streams;

import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.streams.detector.capturegap.CaptureGapDetector;
import dev.chunkwatch.streams.detector.capturegap.UnwatchedWork;
import dev.chunkwatch.streams.detector.closehang.CloseHangDetector;
import dev.chunkwatch.streams.detector.contentmismatch.ContentMismatchDetector;
import dev.chunkwatch.streams.detector.deadlinenear.DeadlineNearDetector;
import dev.chunkwatch.streams.detector.decodefailed.DecodeFailedDetector;
import dev.chunkwatch.streams.detector.duplicateoutput.DuplicateOutputDetector;
import dev.chunkwatch.streams.detector.guardskipped.GuardSkippedDetector;
import dev.chunkwatch.streams.detector.incompleteoutput.FailedWriters;
import dev.chunkwatch.streams.detector.incompleteoutput.MissingFiles;
import dev.chunkwatch.streams.detector.missingclose.MissingCloseDetector;
import dev.chunkwatch.streams.detector.openstorm.OpenStormDetector;
import dev.chunkwatch.streams.detector.overwritten.ChangedCoordinate;
import dev.chunkwatch.streams.detector.overwritten.DiscardedData;
import dev.chunkwatch.streams.detector.overwritten.LostValues;
import dev.chunkwatch.streams.detector.overwritten.ReadAfterRemoval;
import dev.chunkwatch.streams.detector.overwritten.ReplacedTarget;
import dev.chunkwatch.streams.detector.spacelow.SpaceLowDetector;
import dev.chunkwatch.streams.detector.unflushedswmr.UnflushedSwmrDetector;
import dev.chunkwatch.streams.detector.writeconflict.ConcurrentWriters;
import dev.chunkwatch.streams.detector.writeconflict.LostUpdates;
import dev.chunkwatch.streams.detector.writefailed.WriteFailedDetector;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.projection.Acknowledgements;
import dev.chunkwatch.streams.projection.Expiry;
import dev.chunkwatch.streams.projection.content.ChunkRewrites;
import dev.chunkwatch.streams.projection.content.FileCuts;
import dev.chunkwatch.streams.projection.content.SaveOutcomes;
import dev.chunkwatch.streams.projection.file.AuthorJobs;
import dev.chunkwatch.streams.projection.file.ClosedLengths;
import dev.chunkwatch.streams.projection.file.CopiedTargets;
import dev.chunkwatch.streams.projection.file.Deletion;
import dev.chunkwatch.streams.projection.file.EndedRuns;
import dev.chunkwatch.streams.projection.file.LateRecordings;
import dev.chunkwatch.streams.projection.file.TargetLifecycle;
import dev.chunkwatch.streams.projection.file.UnflushedBytes;
import dev.chunkwatch.streams.projection.job.AttemptNumbers;
import dev.chunkwatch.streams.projection.job.JobLifecycle;
import dev.chunkwatch.streams.projection.job.Launches;
import dev.chunkwatch.streams.projection.job.RecentRuns;
import dev.chunkwatch.streams.projection.job.TaskAttempts;
import dev.chunkwatch.streams.projection.node.NodeLiveness;
import dev.chunkwatch.streams.projection.node.NodePauses;
import dev.chunkwatch.streams.projection.rename.EventForwarding;
import dev.chunkwatch.streams.projection.rename.RenamedTargets;
import dev.chunkwatch.streams.projection.rename.UnwatchedRenames;
import dev.chunkwatch.streams.projection.revalidation.Provenances;
import dev.chunkwatch.streams.projection.revalidation.Revalidation;
import dev.chunkwatch.streams.projection.revalidation.WriteDigests;
import dev.chunkwatch.streams.publish.AgentHealthPublisher;
import dev.chunkwatch.streams.publish.FileStatePublisher;
import dev.chunkwatch.streams.publish.LogSpanPublisher;
import java.util.List;

/** Every rule, in the order they react. */
public final class Rules {
  public static final List<Rule> ALL =
      List.of(
          new TargetLifecycle(),
          new LateRecordings(),
          new NodePauses(),
          new UnflushedBytes(),
          new WriteDigests(),
          new Provenances(),
          new CopiedTargets(),
          new ClosedLengths(),
          new TaskAttempts(),
          new AttemptNumbers(),
          new EndedRuns(),
          new ChunkRewrites(),
          new SaveOutcomes(),
          new MissingCloseDetector(),
          new UnflushedSwmrDetector(),
          new DecodeFailedDetector(),
          new NodeLiveness(),
          new Launches(),
          new UnwatchedWork(),
          new CaptureGapDetector(),
          new DeadlineNearDetector(),
          new GuardSkippedDetector(),
          new CloseHangDetector(),
          new WriteFailedDetector(),
          new SpaceLowDetector(),
          new OpenStormDetector(),
          new LostUpdates(),
          new ConcurrentWriters(),
          new ContentMismatchDetector(),
          new FailedWriters(),
          new MissingFiles(),
          new DuplicateOutputDetector(),
          new DiscardedData(),
          new ReadAfterRemoval(),
          new LostValues(),
          new FileCuts(),
          new ChangedCoordinate(),
          new ReplacedTarget(),
          new Deletion(),
          new Acknowledgements(),
          new RenamedTargets(),
          new UnwatchedRenames(),
          new EventForwarding(),
          new AuthorJobs(),
          new RecentRuns(),
          // These publish what the rules above have decided, and so come last.
          new Revalidation(),
          new FileStatePublisher(),
          new JobLifecycle(),
          new LogSpanPublisher(),
          new AgentHealthPublisher(),
          new Expiry());

  /** The settings that rules read, and that ticks therefore carry. */
  public static final List<Setting<?>> SETTINGS =
      ALL.stream().<Setting<?>>flatMap(rule -> rule.settings().stream()).toList();

  private Rules() {}
}
