package dev.chunkwatch.streams.projection.node;

import dev.chunkwatch.avro.Suspension;
import dev.chunkwatch.avro.SuspensionReport;
import dev.chunkwatch.avro.SuspensionRequest;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.streams.engine.ProjectionContext;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds out what a node's silence means. A suspended job freezes an agent that runs inside it,
 * which looks the same as a death. So a revalidator is asked, again and again while the silence
 * lasts.
 */
public final class NodeSilence {
  /** The time between questions grows to this share of the silence. */
  private static final int AGE_PER_QUESTION = 10;

  public enum Meaning {
    UNDECIDED,
    SUSPENDED,
    DOUBTED,
    LOST
  }

  /** The time of the node's last heartbeat. */
  long began;

  /** The time of its last heartbeat without a backlog. */
  long pausedAt;

  /** When a revalidator was asked last, and first; negative before any. */
  private long askedAt = -1;

  private long firstAskedAt = -1;

  private boolean answered;
  private Suspension found = Suspension.UNKNOWN;
  private long foundAt;

  /** What watchers and people have been told. */
  Meaning told = Meaning.UNDECIDED;

  static NodeSilence since(long lastBeat, @Nullable NodeSilence earlier) {
    NodeSilence silence = new NodeSilence();
    silence.pausedAt = earlier == null ? lastBeat : earlier.pausedAt;
    silence.began = lastBeat;
    return silence;
  }

  /** Whether anybody could tell that the writer is suspended. */
  static boolean canExplain(Writer writer) {
    return writer.getAgentInJob() || writer.getPidNamespace() != 0;
  }

  void takeReport(ProjectionContext context, SuspensionReport report) {
    if (report.getRequest() != null && !report.getRequest().equals(id())) {
      return;
    }
    answered = true;
    if (report.getFound() != Suspension.UNKNOWN && report.getFound() != found) {
      found = report.getFound();
      foundAt = context.now();
    }
  }

  /** Returns the meaning, asks again if that is due, and sets the timer for the next change. */
  Meaning update(ProjectionContext context, List<Writer> writers, Duration limit, String timer) {
    if (isQuestionDue(context, limit, timer)) {
      askedAt = context.now();
      firstAskedAt = firstAskedAt < 0 ? askedAt : firstAskedAt;
      context.askRevalidator(new SuspensionRequest(id(), writers), null);
      context.wakeIn(timer, limit);
    }
    if (!context.hasPassed(limit, began, timer)
        || !(answered || context.hasPassed(limit, firstAskedAt, timer))) {
      return told;
    }
    return switch (found) {
      case SUSPENDED -> Meaning.SUSPENDED;
      // A job that has just resumed gets time for its next heartbeat.
      case NOT_SUSPENDED ->
          context.hasPassed(limit.dividedBy(2), foundAt, timer) ? Meaning.LOST : told;
      case UNKNOWN ->
          writers.stream().anyMatch(Writer::getAgentInJob) ? Meaning.DOUBTED : Meaning.LOST;
    };
  }

  private boolean isQuestionDue(ProjectionContext context, Duration limit, String timer) {
    if (askedAt < 0) {
      return context.hasPassed(limit.dividedBy(3), began, timer);
    }
    long millis = Math.max(limit.toMillis(), (askedAt - began) / AGE_PER_QUESTION);
    return context.hasPassed(Duration.ofMillis(millis), askedAt, timer);
  }

  private String id() {
    return Long.toString(began);
  }
}
