package dev.chunkwatch.streams.detector.writeconflict;

import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.EventTime;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.Signal.Gone;
import dev.chunkwatch.streams.projection.Signal.Repaired;
import dev.chunkwatch.streams.projection.file.TargetSizes;
import dev.chunkwatch.streams.projection.file.WriteSession;
import dev.chunkwatch.streams.projection.file.WriterName;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Unrelated processes wrote one file at once. It takes a write of each between two of the other's:
 * two open sessions prove nothing, since a death or another node's close may be reported late. Each
 * of their jobs gets an alert.
 */
final class ConcurrentWriters {
  private static final String SLOT = "writers";
  private static final int MAX_SPANS = 4;
  private static final PrivateTable<Spans> SPANS = new PrivateTable<>("write-spans", Spans.class);

  /** From a session's first write to its last. Release 0.1.0 stored no {@code writer}. */
  record Span(
      String session, WriterName who, EventTime first, EventTime last, @Nullable Writer writer) {
    boolean overlaps(Span other) {
      return first.surelyBefore(other.last) && other.first.surelyBefore(last);
    }
  }

  /** Those of the latest sessions, the most recent last. */
  static final class Spans {
    final List<Span> all = new ArrayList<>();
  }

  private ConcurrentWriters() {}

  static void register(Reactions<DetectorContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(RangeWrite.class, ConcurrentWriters::write);
    target.on(
        Signal.Replacing.class,
        (context, replacing) -> {
          if (replacing.event().body() instanceof RenameFrom) {
            context.rows().remove(SPANS);
          }
        });
    target.on(Gone.class, (context, gone) -> context.rows().remove(SPANS));
    target.on(
        Repaired.class,
        (context, repaired) ->
            context.alerts().resolveSlots(slot -> slot.startsWith(SLOT), Repaired.REASON));
  }

  private static void write(DetectorContext context, WriterEvent<RangeWrite> event) {
    WriteSession session = WriteSession.of(context, event.writer());
    if (session == null || session.collective() || session.dropped()) {
      return;
    }
    List<Span> spans = context.rows().edit(SPANS, Spans::new).all;
    Span span =
        new Span(
            session.id,
            WriterName.of(event.writer()),
            event.moment(),
            event.moment(),
            event.writer());
    for (Iterator<Span> each = spans.iterator(); each.hasNext(); ) {
      Span old = each.next();
      if (old.session().equals(session.id)) {
        span = new Span(session.id, old.who(), old.first(), span.last(), event.writer());
        each.remove();
      }
    }
    for (Span other : spans) {
      if (span.overlaps(other) && !related(span.who(), other.who())) {
        List<WriterName> writers = List.of(other.who(), span.who());
        raise(context, event.id(), event.writer(), writers);
        if (other.writer() != null && !other.who().job().equals(span.who().job())) {
          raise(context, event.id(), other.writer(), writers);
        }
      }
    }
    spans.add(span);
    if (spans.size() > MAX_SPANS) {
      spans.remove(0);
    }
  }

  /** Ranks of one launch may share a file by their own arrangement. */
  private static boolean related(WriterName one, WriterName other) {
    boolean ranks = one.rank() != null && other.rank() != null && !one.rank().equals(other.rank());
    boolean sameProcess = one.host().equals(other.host()) && one.pid() == other.pid();
    return sameProcess
        || (ranks && one.job().equals(other.job()) && Objects.equals(one.task(), other.task()));
  }

  private static void raise(
      DetectorContext context, String cause, Writer about, List<WriterName> writers) {
    String slot = SLOT + " " + JobId.text(about);
    if (context.alerts().hasTold(slot, about)) {
      return;
    }
    AlertDraft draft =
        AlertDraft.of(Severity.CRITICAL)
            .about(about)
            .atRisk(TargetSizes.whole(context))
            .summary(
                "Two processes (%s; %s) wrote this file at the same time, each unaware of the other's changes."
                    .formatted(writers.get(0), writers.get(1)))
            .advice(
                "Give each process a file of its own, or leave HDF5's file locking on, and write"
                    + " this file again even if it opens.")
            .evidence("chunks", List.of())
            .evidence("writers", WriterName.evidence(writers));
    context.alerts().raise(slot, cause, draft);
    context.requestCheck();
  }
}
