package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.avro.Census;
import dev.chunkwatch.avro.ChunkVerdict;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.PassedOn;
import dev.chunkwatch.avro.Stamp;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Table;
import java.time.Duration;
import java.util.List;

/**
 * Ends the wait for a request that a site agent has, once that agent falls silent. Unlike a shared
 * revalidator, it has no successor.
 */
public final class PassedOnRequests implements Projection {
  private static final String TIMER = "passed-on";

  /** By question. */
  private static final Table<Waiting> WAITING = new Table<>("passed-on", Waiting.class);

  /** {@code id} is the request's, if it has one. {@code answer} is an encoded envelope. */
  @SuppressWarnings("ArrayRecordComponent") // Rows are never compared.
  record Waiting(String id, long since, int seconds, byte[] answer) {}

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    for (Key.Kind kind : List.of(Key.Kind.TARGET, Key.Kind.JOB)) {
      reactions.of(kind).on(PassedOn.class, PassedOnRequests::await);
      reactions.of(kind).onTimer(TIMER, PassedOnRequests::giveUpOverdue);
    }
    var target = reactions.of(Key.Kind.TARGET);
    target.on(Verdict.class, PassedOnRequests::answered);
    target.on(Stamp.class, PassedOnRequests::answered);
    target.on(ChunkVerdict.class, PassedOnRequests::answered);
    reactions.of(Key.Kind.JOB).on(Census.class, PassedOnRequests::answered);
  }

  private static void await(ProjectionContext context, PassedOn notice) {
    Object answer = notice.getOtherwise();
    byte[] encoded = AvroCodec.EVENTS.encode(new Envelope(answer));
    var waiting = new Waiting(idOf(answer), context.now(), notice.getSeconds(), encoded);
    context.rows().put(WAITING, questionOf(answer), waiting);
    giveUpOverdue(context);
  }

  private static void answered(ProjectionContext context, Object answer) {
    Waiting waiting = context.rows().get(WAITING, questionOf(answer));
    if (waiting != null && waiting.id().equals(idOf(answer))) {
      context.rows().remove(WAITING, questionOf(answer));
    }
  }

  private static void giveUpOverdue(ProjectionContext context) {
    context
        .rows()
        .all(WAITING)
        .forEach(
            (question, waiting) -> {
              if (context.hasPassed(
                  Duration.ofSeconds(waiting.seconds()), waiting.since(), TIMER)) {
                context.rows().remove(WAITING, question);
                context.tell(context.key(), AvroCodec.EVENTS.decode(waiting.answer()).getBody());
              }
            });
  }

  private static String questionOf(Object answer) {
    if (answer instanceof Census census) {
      return "census " + census.getGlob();
    } else if (answer instanceof ChunkVerdict chunk) {
      return "chunk " + chunk.getKey();
    }
    return answer instanceof Stamp ? "stamp" : "verdict";
  }

  private static String idOf(Object answer) {
    if (answer instanceof Verdict verdict) {
      return verdict.getRequest();
    }
    return answer instanceof Stamp stamp ? stamp.getRequest() : "";
  }
}
