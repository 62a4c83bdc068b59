package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.Flush;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.SwmrStart;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;

/** Keeps count of the job's bytes that each {@link WriteSession} has not flushed. */
public final class UnflushedBytes implements Rule {
  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.onEvent(
        SwmrStart.class,
        (step, act) -> WriteSession.edit(step, act.writer(), s -> startSwmr(step, s)));
    target.onEvent(DataWrite.class, (step, act) -> add(step, act.writer(), act.body().getBytes()));
    target.onEvent(
        RangeWrite.class,
        (step, act) ->
            add(step, act.writer(), act.body().getUnflushed() ? act.body().getLength() : 0));
    target.onEvent(
        Flush.class,
        (step, act) -> WriteSession.edit(step, act.writer(), s -> flush(step, s, act)));
  }

  private static void startSwmr(RuleContext step, WriteSession session) {
    session.swmr = true;
    if (session.unflushed > 0) {
      step.signal(new Signal.Unflushed(session));
    }
  }

  private static void add(RuleContext step, Writer writer, long bytes) {
    if (bytes > 0) {
      WriteSession.edit(
          step,
          writer,
          session -> {
            TrackedTarget.edit(step).unflushed += bytes;
            session.unflushed += bytes;
            if (session.unflushed == bytes) {
              begin(step, session);
            }
          });
    }
  }

  private static void flush(RuleContext step, WriteSession session, WriterEvent<Flush> act) {
    // Creating a file looks like a flush, but is not what anybody means by the last one.
    if (session.unflushed == 0 && session.lastFlush == null) {
      return;
    }
    long remaining = act.body().getRemaining();
    // Datasets that are flushed in turn always leave something out, but it is never old. What is
    // left out grows only if some dataset is being written and not flushed.
    boolean caughtUp = remaining <= session.leftOut;
    TrackedTarget.edit(step).unflushed += remaining - session.unflushed;
    session.unflushed = remaining;
    session.leftOut = remaining;
    session.lastFlush = act.timeOfDay().toString();
    if (caughtUp) {
      step.signal(new Signal.Flushed(session));
      session.flushes++;
      if (remaining > 0) {
        begin(step, session);
      }
    }
  }

  private static void begin(RuleContext step, WriteSession session) {
    session.unflushedSince = step.now();
    step.signal(new Signal.Unflushed(session));
  }
}
