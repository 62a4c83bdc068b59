package dev.chunkwatch.streams.projection.node;

import dev.chunkwatch.avro.Suspension;
import dev.chunkwatch.avro.SuspensionReport;
import dev.chunkwatch.avro.SuspensionRequest;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.RuleContext;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Finds out what a node's silence means. A suspended job freezes an agent that runs inside it,
 * which looks the same as a death. So a revalidator is asked, again and again while the silence
 * lasts.
 */
final class NodeSilence {
  /** The time between questions grows to this share of the silence. */
  private static final int AGE_PER_QUESTION = 10;

  enum Meaning {
    UNDECIDED,
    SUSPENDED,
    DOUBTED,
    LOST
  }

  /** The node's last beat. */
  long began;

  /** Its last beat with no backlog behind it. */
  long pausedAt;

  /** The latest question, and the first; negative before any. */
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

  void takeReport(RuleContext step, SuspensionReport report) {
    if (report.getRequest() != null && !report.getRequest().equals(id())) {
      return;
    }
    answered = true;
    if (report.getFound() != Suspension.UNKNOWN && report.getFound() != found) {
      found = report.getFound();
      foundAt = step.now();
    }
  }

  /** Asks if a question is due, and has the timer come when the meaning may next change. */
  Meaning update(RuleContext step, List<Writer> writers, Duration limit, String timer) {
    if (isQuestionDue(step, limit, timer)) {
      askedAt = step.now();
      firstAskedAt = firstAskedAt < 0 ? askedAt : firstAskedAt;
      step.publish(
          new EngineOutput.RevalidatorWork(step.key(), new SuspensionRequest(id(), writers), null));
      step.wakeIn(timer, limit);
    }
    if (!step.hasPassed(limit, began, timer)
        || !(answered || step.hasPassed(limit, firstAskedAt, timer))) {
      return told;
    }
    return switch (found) {
      case SUSPENDED -> Meaning.SUSPENDED;
      // A job that has just resumed gets time for its next beat.
      case NOT_SUSPENDED ->
          step.hasPassed(limit.dividedBy(2), foundAt, timer) ? Meaning.LOST : told;
      case UNKNOWN ->
          writers.stream().anyMatch(Writer::getAgentInJob) ? Meaning.DOUBTED : Meaning.LOST;
    };
  }

  private boolean isQuestionDue(RuleContext step, Duration limit, String timer) {
    if (askedAt < 0) {
      return step.hasPassed(limit.dividedBy(3), began, timer);
    }
    long millis = Math.max(limit.toMillis(), (askedAt - began) / AGE_PER_QUESTION);
    return step.hasPassed(Duration.ofMillis(millis), askedAt, timer);
  }

  private String id() {
    return Long.toString(began);
  }
}
