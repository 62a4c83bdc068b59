package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.Flush;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.SwmrStart;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;

/** Keeps count of the job's bytes that each {@link WriteSession} has not flushed. */
public final class UnflushedBytes implements Projection {
  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(
        SwmrStart.class,
        (context, event) -> WriteSession.edit(context, event.writer(), s -> startSwmr(context, s)));
    target.onEvent(
        DataWrite.class, (context, event) -> add(context, event.writer(), event.body().getBytes()));
    target.onEvent(
        RangeWrite.class,
        (context, event) ->
            add(
                context,
                event.writer(),
                event.body().getUnflushed() ? event.body().getLength() : 0));
    target.onEvent(
        Flush.class,
        (context, event) ->
            WriteSession.edit(context, event.writer(), s -> flush(context, s, event)));
  }

  private static void startSwmr(ProjectionContext context, WriteSession session) {
    session.swmr = true;
    if (session.unflushed > 0) {
      context.signal(new Signal.Unflushed(session));
    }
  }

  private static void add(ProjectionContext context, Writer writer, long bytes) {
    if (bytes > 0) {
      WriteSession.edit(
          context,
          writer,
          session -> {
            TrackedTarget.edit(context).unflushed += bytes;
            session.unflushed += bytes;
            if (session.unflushed == bytes) {
              begin(context, session);
            }
          });
    }
  }

  private static void flush(
      ProjectionContext context, WriteSession session, WriterEvent<Flush> event) {
    // Creating a file looks like a flush, but must not be reported as the last one.
    if (session.unflushed == 0 && session.lastFlush == null) {
      return;
    }
    long remaining = event.body().getRemaining();
    // Datasets that are flushed in turn always leave something out, but it is never old. What is
    // left out grows only if some dataset is being written and not flushed.
    boolean caughtUp = remaining <= session.leftOut;
    TrackedTarget.edit(context).unflushed += remaining - session.unflushed;
    session.unflushed = remaining;
    session.leftOut = remaining;
    session.lastFlush = event.timeOfDay().toString();
    if (caughtUp) {
      context.signal(new Signal.Flushed(session));
      session.flushes++;
      if (remaining > 0) {
        begin(context, session);
      }
    }
  }

  private static void begin(ProjectionContext context, WriteSession session) {
    session.unflushedSince = context.now();
    context.signal(new Signal.Unflushed(session));
  }
}
