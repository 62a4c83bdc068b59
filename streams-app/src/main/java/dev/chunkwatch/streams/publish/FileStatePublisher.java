package dev.chunkwatch.streams.publish;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.EngineSignal;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Publisher;
import dev.chunkwatch.streams.engine.PublisherContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.file.HistoryStarts;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.revalidation.Revalidation;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Publishes a target's state: at once when it reaches a milestone, and every few seconds as it
 * grows.
 */
public final class FileStatePublisher implements Publisher {
  private static final String TIMER = "file-state";
  private static final Duration BETWEEN_UPDATES = Duration.ofSeconds(5);
  private static final PrivateTable<Published> PUBLISHED =
      new PrivateTable<>("published", Published.class);

  /** A change of any of these is published at once. */
  record Milestones(
      boolean writing,
      boolean removed,
      @Nullable String verdict,
      @Nullable Long historyEnd,
      long alertedBytes) {}

  record Published(
      @JsonProperty("standing") Milestones milestones, long changes, long unflushed, long at) {}

  @Override
  public void register(Reactions<PublisherContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.on(EngineSignal.BeforeCommit.class, (context, end) -> publish(context));
    target.on(
        Signal.Expiring.class,
        (context, expiring) -> context.publish(new EngineOutput.FileChange(context.key(), null)));
  }

  private static void publish(PublisherContext context) {
    TrackedTarget target = TrackedTarget.of(context);
    if (!target.known()) {
      return;
    }
    Verdict verdict = Revalidation.current(context);
    Published last = context.rows().get(PUBLISHED);
    Milestones milestones =
        new Milestones(
            target.writers() > 0,
            target.removed(),
            verdict == null ? null : verdict.getRequest(),
            historyEnd(context, target, last),
            alertedBytes(context));
    if (last != null && last.milestones().equals(milestones)) {
      boolean same = last.changes() == target.changes() && last.unflushed() == target.unflushed();
      if (same || !context.hasPassed(BETWEEN_UPDATES, last.at(), TIMER)) {
        return;
      }
    }
    context
        .rows()
        .put(
            PUBLISHED,
            new Published(milestones, target.changes(), target.unflushed(), context.now()));
    FileState state =
        new FileState(
            context.key().path(),
            context.key().host(),
            target.lastWriter() == null ? null : target.lastWriter().getJob(),
            target.writers(),
            target.removed(),
            target.bytesWritten(),
            target.unflushed(),
            verdict,
            verdict == null ? List.of() : Revalidation.answers(context),
            context.timestamp(),
            target.lastWriter() == null ? null : JobId.text(target.lastWriter()),
            HistoryStarts.of(context),
            milestones.historyEnd(),
            isUnfinishedHdf5(target) ? target.extent() : null,
            context.mount(),
            target.removed() ? 0 : Math.max(target.unflushed(), milestones.alertedBytes()),
            target.refusedWriter() == null ? null : JobId.text(target.refusedWriter()));
    context.publish(new EngineOutput.FileChange(context.key(), state));
  }

  private static long alertedBytes(PublisherContext context) {
    long bytes = 0;
    for (Alert alert : context.firingAlerts()) {
      bytes = Math.max(bytes, Objects.requireNonNullElse(alert.getBytesAtRisk(), 0L));
    }
    return bytes;
  }

  private static boolean isUnfinishedHdf5(TrackedTarget target) {
    return target.family() == Family.HDF5
        && target.writers() == 0
        && !target.closed()
        && !target.removed()
        && target.extent() > 0;
  }

  /** The offset after the target's last change, once nobody writes it. A later verdict keeps it. */
  private static @Nullable Long historyEnd(
      PublisherContext context, TrackedTarget target, @Nullable Published last) {
    if (target.writers() > 0 || target.removed() || HistoryStarts.of(context).isEmpty()) {
      return null;
    }
    Long published =
        last != null && last.changes() == target.changes() ? last.milestones().historyEnd() : null;
    return Objects.requireNonNullElse(published, context.offset() + 1);
  }
}
