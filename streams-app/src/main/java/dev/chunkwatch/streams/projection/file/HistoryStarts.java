package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.HistoryStart;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EngineSignal;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal;
import java.util.List;
import java.util.stream.Stream;

/**
 * Keeps the offset at which a target's present generation starts in the event log, under its own
 * key and under each key that it was renamed from. A reader of its history can seek there.
 *
 * <p>A reader that starts in the middle of the log cannot recognise a repeated batch or a missing
 * one. So once a key has had either, it names no start, and its history is read from the beginning.
 */
public final class HistoryStarts implements Projection {
  private static final int MAX_NAMES = 8;

  private static final Table<Starts> STARTS = new Table<>("history-starts", Starts.class);
  private static final Table<Boolean> IRREGULAR = new Table<>("history-irregular", Boolean.class);

  record Starts(List<Start> newestFirst) {}

  record Start(String key, long offset) {}

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.on(Signal.Replaced.class, (context, replaced) -> begin(context));
    target.on(Signal.Joined.class, (context, joined) -> beginIfFirstSeen(context));
    target.on(EngineSignal.OutOfSequence.class, (context, signal) -> giveUp(context));
    target.onEvent(Drop.class, (context, event) -> giveUpIfUnwritten(context));
    target.follow(STARTS, (context, id, former) -> append(context, former));
  }

  /** The start under the present key, then those under earlier keys. Empty if it is not known. */
  public static List<HistoryStart> of(RuleContext context) {
    Starts starts = context.rows().get(STARTS);
    return starts == null
        ? List.of()
        : starts.newestFirst().stream().map(it -> new HistoryStart(it.key(), it.offset())).toList();
  }

  private static void begin(ProjectionContext context) {
    if (context.rows().get(IRREGULAR) == null) {
      Start here = new Start(context.key().toString(), context.offset());
      context.rows().put(STARTS, new Starts(List.of(here)));
    }
  }

  /** The history of a file that was there before starts with the first open for writing. */
  private static void beginIfFirstSeen(ProjectionContext context) {
    if (TrackedTarget.of(context).changes() == 1) {
      begin(context);
    }
  }

  /** A history ends with its last writer, so a reader would miss a drop that is reported later. */
  private static void giveUpIfUnwritten(ProjectionContext context) {
    if (TrackedTarget.of(context).writers() == 0) {
      giveUp(context);
    }
  }

  private static void giveUp(ProjectionContext context) {
    context.rows().put(IRREGULAR, true);
    context.rows().remove(STARTS);
  }

  private static void append(ProjectionContext context, Starts former) {
    Starts known = context.rows().get(STARTS);
    if (known != null) {
      Stream<Start> all =
          Stream.concat(known.newestFirst().stream(), former.newestFirst().stream());
      context.rows().put(STARTS, new Starts(all.limit(MAX_NAMES).toList()));
    }
  }
}
