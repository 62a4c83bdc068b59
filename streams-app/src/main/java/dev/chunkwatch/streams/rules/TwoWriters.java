package dev.chunkwatch.streams.rules;

import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Act;
import dev.chunkwatch.streams.engine.Moment;
import dev.chunkwatch.streams.engine.Notice;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.state.Session;
import dev.chunkwatch.streams.state.Signal.Gone;
import dev.chunkwatch.streams.state.Signal.Mended;
import dev.chunkwatch.streams.state.Signal.Suspicion;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;

/**
 * Unrelated processes wrote one file at once. It takes a write of each between two of the other's:
 * two open sessions prove nothing, since a death or another node's close may be reported late.
 */
public final class TwoWriters implements Rule {
  private static final String SLOT = "writers";
  private static final int MAX_SPANS = 4;
  private static final Table<Spans> SPANS = new Table<>("write-spans", Spans.class);

  /** From a session's first write to its last. */
  record Span(String session, Who who, Moment first, Moment last) {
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
    Reactions.Of target = reactions.of(Key.Kind.TARGET);
    target.onEvent(RangeWrite.class, TwoWriters::write);
    target.onEvent(RenameFrom.class, (step, act) -> step.rows().remove(SPANS));
    target.on(Gone.class, (step, gone) -> step.rows().remove(SPANS));
    target.on(Mended.class, (step, mended) -> step.alerts().resolve(LostUpdate.KIND, SLOT));
  }

  private static void write(Step step, Act<RangeWrite> act) {
    Session session = Session.of(step, act.writer());
    if (session == null || session.collective || session.dropped) {
      return;
    }
    List<Span> spans = step.rows().edit(SPANS, Spans::new).all;
    Span span = new Span(session.id, Who.of(act.writer()), act.moment(), act.moment());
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
  private static boolean related(Who one, Who other) {
    boolean ranks = one.rank() != null && other.rank() != null && !one.rank().equals(other.rank());
    boolean sameProcess = one.host().equals(other.host()) && one.pid() == other.pid();
    return sameProcess
        || (ranks && one.job().equals(other.job()) && Objects.equals(one.task(), other.task()));
  }

  private static void raise(Step step, Act<?> act, List<Who> writers) {
    if (step.alerts().isFiring(LostUpdate.KIND, SLOT)) {
      return;
    }
    Notice notice =
        Notice.of(Severity.CRITICAL)
            .about(act.writer())
            .summary(
                "Two processes (%s; %s) wrote this file at the same time, each unaware of the other's changes."
                    .formatted(writers.get(0), writers.get(1)))
            .advice(
                "Give each process a file of its own, or leave HDF5's file locking on, and write"
                    + " this file again even if it opens.")
            .evidence("chunks", List.of())
            .evidence("writers", Who.evidence(writers));
    step.alerts().raise(LostUpdate.KIND, SLOT, act.id(), notice);
    step.signal(new Suspicion());
  }
}
