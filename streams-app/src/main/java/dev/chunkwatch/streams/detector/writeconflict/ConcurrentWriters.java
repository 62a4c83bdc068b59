package dev.chunkwatch.streams.detector.writeconflict;

import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.EventTime;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal.Gone;
import dev.chunkwatch.streams.projection.Signal.Repaired;
import dev.chunkwatch.streams.projection.Signal.Suspicion;
import dev.chunkwatch.streams.projection.file.WriteSession;
import dev.chunkwatch.streams.projection.file.WriterName;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;

/**
 * Unrelated processes wrote one file at once. It takes a write of each between two of the other's:
 * two open sessions prove nothing, since a death or another node's close may be reported late.
 */
public final class ConcurrentWriters implements Rule {
  private static final String SLOT = "writers";
  private static final int MAX_SPANS = 4;
  private static final Table<Spans> SPANS = new Table<>("write-spans", Spans.class);

  /** From a session's first write to its last. */
  record Span(String session, WriterName who, EventTime first, EventTime last) {
    boolean overlaps(Span other) {
      return first.surelyBefore(other.last) && other.first.surelyBefore(last);
    }
  }

  /** Those of the latest sessions, the most recent last. */
  static final class Spans {
    final List<Span> all = new ArrayList<>();
  }

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.onEvent(RangeWrite.class, ConcurrentWriters::write);
    target.onEvent(RenameFrom.class, (step, act) -> step.rows().remove(SPANS));
    target.on(Gone.class, (step, gone) -> step.rows().remove(SPANS));
    target.on(Repaired.class, (step, mended) -> step.alerts().resolve(LostUpdates.KIND, SLOT));
  }

  private static void write(RuleContext step, WriterEvent<RangeWrite> act) {
    WriteSession session = WriteSession.of(step, act.writer());
    if (session == null || session.collective || session.dropped) {
      return;
    }
    List<Span> spans = step.rows().edit(SPANS, Spans::new).all;
    Span span = new Span(session.id, WriterName.of(act.writer()), act.moment(), act.moment());
    for (Iterator<Span> each = spans.iterator(); each.hasNext(); ) {
      Span old = each.next();
      if (old.session().equals(session.id)) {
        span = new Span(session.id, old.who(), old.first(), span.last());
        each.remove();
      }
    }
    for (Span other : spans) {
      if (span.overlaps(other) && !related(span.who(), other.who())) {
        raise(step, act, List.of(other.who(), span.who()));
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

  private static void raise(RuleContext step, WriterEvent<?> act, List<WriterName> writers) {
    if (step.alerts().isFiring(LostUpdates.KIND, SLOT)) {
      return;
    }
    AlertDraft notice =
        AlertDraft.of(Severity.CRITICAL)
            .about(act.writer())
            .summary(
                "Two processes (%s; %s) wrote this file at the same time, each unaware of the other's changes."
                    .formatted(writers.get(0), writers.get(1)))
            .advice(
                "Give each process a file of its own, or leave HDF5's file locking on, and write"
                    + " this file again even if it opens.")
            .evidence("chunks", List.of())
            .evidence("writers", WriterName.evidence(writers));
    step.alerts().raise(LostUpdates.KIND, SLOT, act.id(), notice);
    step.signal(new Suspicion());
  }
}
