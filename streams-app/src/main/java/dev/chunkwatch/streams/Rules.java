package dev.chunkwatch.streams;

import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.streams.detector.agentlost.AgentLostDetector;
import dev.chunkwatch.streams.detector.capturegap.CaptureGapDetector;
import dev.chunkwatch.streams.detector.closehang.CloseHangDetector;
import dev.chunkwatch.streams.detector.contentmismatch.ContentMismatchDetector;
import dev.chunkwatch.streams.detector.deadlinenear.DeadlineNearDetector;
import dev.chunkwatch.streams.detector.decodefailed.DecodeFailedDetector;
import dev.chunkwatch.streams.detector.duplicateoutput.DuplicateOutputDetector;
import dev.chunkwatch.streams.detector.excluded.ExcludedDetector;
import dev.chunkwatch.streams.detector.guardskipped.GuardSkippedDetector;
import dev.chunkwatch.streams.detector.incompleteoutput.IncompleteOutputDetector;
import dev.chunkwatch.streams.detector.missingclose.MissingCloseDetector;
import dev.chunkwatch.streams.detector.openstorm.OpenStormDetector;
import dev.chunkwatch.streams.detector.overwritten.OverwrittenDetector;
import dev.chunkwatch.streams.detector.spacelow.SpaceLowDetector;
import dev.chunkwatch.streams.detector.unflushedswmr.UnflushedSwmrDetector;
import dev.chunkwatch.streams.detector.writeconflict.WriteConflictDetector;
import dev.chunkwatch.streams.detector.writefailed.WriteFailedDetector;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.Publisher;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.projection.Expiry;
import dev.chunkwatch.streams.projection.alert.AlertHandling;
import dev.chunkwatch.streams.projection.alert.AlertRepeats;
import dev.chunkwatch.streams.projection.alert.DamageOrigins;
import dev.chunkwatch.streams.projection.content.ChunkRewrites;
import dev.chunkwatch.streams.projection.content.FileCuts;
import dev.chunkwatch.streams.projection.content.SaveOutcomes;
import dev.chunkwatch.streams.projection.file.AuthorJobs;
import dev.chunkwatch.streams.projection.file.ClosedLengths;
import dev.chunkwatch.streams.projection.file.CopiedTargets;
import dev.chunkwatch.streams.projection.file.EndedRuns;
import dev.chunkwatch.streams.projection.file.HistoryStarts;
import dev.chunkwatch.streams.projection.file.LateRecordings;
import dev.chunkwatch.streams.projection.file.Rollbacks;
import dev.chunkwatch.streams.projection.file.TargetLifecycle;
import dev.chunkwatch.streams.projection.file.TargetSizes;
import dev.chunkwatch.streams.projection.file.UnconfirmedDeaths;
import dev.chunkwatch.streams.projection.file.UnflushedBytes;
import dev.chunkwatch.streams.projection.job.AttemptNumbers;
import dev.chunkwatch.streams.projection.job.ExpectedFiles;
import dev.chunkwatch.streams.projection.job.JobLifecycle;
import dev.chunkwatch.streams.projection.job.JobSettles;
import dev.chunkwatch.streams.projection.job.Launches;
import dev.chunkwatch.streams.projection.job.RecentRuns;
import dev.chunkwatch.streams.projection.job.TaskAttempts;
import dev.chunkwatch.streams.projection.node.NodeLiveness;
import dev.chunkwatch.streams.projection.node.NodePauses;
import dev.chunkwatch.streams.projection.node.NodeWatches;
import dev.chunkwatch.streams.projection.rename.EventForwarding;
import dev.chunkwatch.streams.projection.rename.RenamedTargets;
import dev.chunkwatch.streams.projection.rename.UnwatchedRenames;
import dev.chunkwatch.streams.projection.revalidation.AlertedTargets;
import dev.chunkwatch.streams.projection.revalidation.ArrayHistories;
import dev.chunkwatch.streams.projection.revalidation.OutsideChanges;
import dev.chunkwatch.streams.projection.revalidation.PassedOnRequests;
import dev.chunkwatch.streams.projection.revalidation.Provenances;
import dev.chunkwatch.streams.projection.revalidation.Revalidation;
import dev.chunkwatch.streams.projection.revalidation.WriteDigests;
import dev.chunkwatch.streams.publish.AgentHealthPublisher;
import dev.chunkwatch.streams.publish.DisplacedPublisher;
import dev.chunkwatch.streams.publish.FileStatePublisher;
import dev.chunkwatch.streams.publish.JobBytesPublisher;
import dev.chunkwatch.streams.publish.JobPublisher;
import dev.chunkwatch.streams.publish.LogSpanPublisher;
import dev.chunkwatch.streams.publish.SilencePublisher;
import java.util.List;
import java.util.stream.Stream;

/** Every rule of the monitor, by phase. */
public final class Rules {
  /** In the order they react. One comes after those whose state it reads. */
  public static final List<Projection> PROJECTIONS =
      List.of(
          new TargetLifecycle(),
          new LateRecordings(),
          new TargetSizes(),
          new DamageOrigins(),
          new NodePauses(),
          new UnflushedBytes(),
          new Rollbacks(),
          new WriteDigests(),
          new Provenances(),
          new CopiedTargets(),
          new HistoryStarts(),
          new ClosedLengths(),
          new TaskAttempts(),
          new AttemptNumbers(),
          new EndedRuns(),
          new ChunkRewrites(),
          new SaveOutcomes(),
          new ArrayHistories(),
          new UnconfirmedDeaths(),
          new FileCuts(),
          new NodeLiveness(),
          new Launches(),
          new ExpectedFiles(),
          new AlertHandling(),
          new RenamedTargets(),
          new UnwatchedRenames(),
          new EventForwarding(),
          new AuthorJobs(),
          new RecentRuns(),
          new Revalidation(),
          new PassedOnRequests(),
          new OutsideChanges(),
          new AlertedTargets(),
          new JobLifecycle(),
          new JobSettles(),
          new AlertRepeats(),
          new NodeWatches(),
          new Expiry());

  /** One for each kind of alert. Their order does not matter. */
  public static final List<Detector> DETECTORS =
      List.of(
          new AgentLostDetector(),
          new CaptureGapDetector(),
          new ExcludedDetector(),
          new CloseHangDetector(),
          new ContentMismatchDetector(),
          new DeadlineNearDetector(),
          new DecodeFailedDetector(),
          new DuplicateOutputDetector(),
          new GuardSkippedDetector(),
          new IncompleteOutputDetector(),
          new MissingCloseDetector(),
          new OpenStormDetector(),
          new OverwrittenDetector(),
          new SpaceLowDetector(),
          new UnflushedSwmrDetector(),
          new WriteConflictDetector(),
          new WriteFailedDetector());

  public static final List<Publisher> PUBLISHERS =
      List.of(
          new FileStatePublisher(),
          new DisplacedPublisher(),
          new JobPublisher(),
          new JobBytesPublisher(),
          new LogSpanPublisher(),
          new SilencePublisher(),
          new AgentHealthPublisher());

  public static final List<Rule> ALL =
      Stream.of(PROJECTIONS, DETECTORS, PUBLISHERS).<Rule>flatMap(List::stream).toList();

  /** The settings that rules read, and that ticks therefore carry. */
  public static final List<Setting<?>> SETTINGS =
      ALL.stream().<Setting<?>>flatMap(rule -> rule.settings().stream()).toList();

  private Rules() {}
}
