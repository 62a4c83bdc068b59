package dev.chunkwatch.streams.replay.collect;

import dev.chunkwatch.avro.CallEnter;
import dev.chunkwatch.avro.CallLeave;
import dev.chunkwatch.avro.CallSample;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Close;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.DecodeFailure;
import dev.chunkwatch.avro.Flush;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.Remove;
import dev.chunkwatch.avro.RenameFrom;
import dev.chunkwatch.avro.RenameTo;
import dev.chunkwatch.avro.Restore;
import dev.chunkwatch.avro.SwmrStart;
import dev.chunkwatch.avro.Truncate;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.WriteFailure;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.PublisherContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.file.SessionEnding;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriteSession;
import dev.chunkwatch.streams.replay.source.ReplaySelection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Passes the selected targets' events to their builders. The engine delivers each once, in order.
 */
final class TargetListener {
  private final ReplaySelection selection;
  private final WriterRegistry writers;
  private final TimelineBuilder timeline;
  private final Map<Key, TargetStoryBuilder> targets = new HashMap<>();

  /** The Close or WriterEnd being handled. The signals for a session's end do not carry it. */
  private @Nullable WriterEvent<?> endingEvent;

  private interface Handler<B> {
    void handle(
        RuleContext context,
        WriterEvent<B> event,
        WriterLaneBuilder actor,
        TargetStoryBuilder target);
  }

  TargetListener(ReplaySelection selection, WriterRegistry cast, TimelineBuilder chronicle) {
    this.selection = selection;
    this.writers = cast;
    this.timeline = chronicle;
  }

  Map<Key, TargetStoryBuilder> targets() {
    return targets;
  }

  void beforeRules(Reactions<ProjectionContext>.ForKind reactions) {
    reactions.onEvent(Close.class, (context, event) -> endingEvent = event);
    reactions.onEvent(WriterEnd.class, (context, event) -> endingEvent = event);
  }

  void afterRules(Reactions<PublisherContext>.ForKind reactions) {
    onWork(reactions);
    onChanges(reactions);
    onTrouble(reactions);
    reactions.on(
        Signal.Finished.class,
        (context, finished) -> sessionEnded(context, finished.session(), null));
    reactions.on(
        Signal.Abandoned.class,
        (context, gone) -> sessionEnded(context, gone.session(), gone.ending()));
    reactions.on(
        Signal.Returned.class,
        (context, s) -> known(context).ifPresent(t -> t.clearSuspectedLoss(s.session())));
    reactions.on(
        Signal.Verified.class, (context, verified) -> verified(context, verified.verdict()));
  }

  private void onWork(Reactions<PublisherContext>.ForKind reactions) {
    on(
        reactions,
        Open.class,
        (context, event, actor, target) -> {
          target.open(actor, event.nanos(), event.body());
          plot(context, event, actor, target);
        });
    on(
        reactions,
        RangeWrite.class,
        (context, event, actor, target) -> {
          long length = event.body().getLength();
          target.write(actor, event.nanos(), length, event.body().getUnflushed() ? length : 0);
          if (event.body().getUnflushed()) {
            plot(context, event, actor, target);
          }
        });
    on(
        reactions,
        DataWrite.class,
        (context, event, actor, target) -> {
          target.write(actor, event.nanos(), 0, event.body().getBytes());
          plot(context, event, actor, target);
        });
    on(
        reactions,
        Flush.class,
        (context, event, actor, target) -> {
          target.flush(actor, event.nanos());
          plot(context, event, actor, target);
        });
    on(
        reactions,
        ChunkWrite.class,
        (s, event, actor, t) -> t.write(actor, event.nanos(), event.body().getLength(), 0));
    on(
        reactions,
        CallEnter.class,
        (context, event, actor, target) -> actor.enter(event, context.key().path()));
    on(
        reactions,
        CallLeave.class,
        (context, event, actor, target) -> actor.leave(context.key().path()));
    on(
        reactions,
        Close.class,
        (context, event, actor, target) -> actor.leave(context.key().path()));
    on(
        reactions,
        CallSample.class,
        (context, event, actor, target) -> actor.lastCall = event.body().getCall());
    on(reactions, WriterEnd.class, (context, event, actor, target) -> actor.end(event));
  }

  private void onChanges(Reactions<PublisherContext>.ForKind reactions) {
    onChange(reactions, SwmrStart.class, (name, start) -> "put " + name + " in SWMR mode");
    onChange(reactions, Restore.class, TargetListener::describeRestore);
    onChange(reactions, Truncate.class, (name, truncate) -> "emptied " + name);
    onChange(reactions, Remove.class, (name, remove) -> "deleted " + name);
    onChange(
        reactions,
        RenameTo.class,
        (name, to) -> "renamed " + name + " to " + nameOf(to.getTarget()));
    onChange(
        reactions,
        RenameFrom.class,
        (name, from) -> "put " + nameOf(from.getTarget()) + " in place as " + name);
    on(reactions, Truncate.class, (context, event, actor, target) -> target.empty());
    on(reactions, Remove.class, (context, event, actor, target) -> target.replace(true));
    on(reactions, RenameTo.class, (context, event, actor, target) -> target.replace(true));
    on(reactions, RenameFrom.class, (context, event, actor, target) -> target.replace(false));
  }

  private void onTrouble(Reactions<PublisherContext>.ForKind reactions) {
    on(
        reactions,
        WriteFailure.class,
        (context, event, actor, target) ->
            target.fail(actor, event.nanos(), describeFailure(event.body(), target.name())));
    on(
        reactions,
        DecodeFailure.class,
        (context, event, actor, target) -> {
          String chunk = event.body().getKey().isEmpty() ? "a chunk" : event.body().getKey();
          target.fail(actor, event.nanos(), "could not decode " + chunk + " of " + target.name());
        });
  }

  private static String describeRestore(String file, Restore restore) {
    String restored = "restored " + file + " to its last commit";
    return restore.getDisplacedBytes() == 0
        ? restored
        : restored + ", and set aside " + Units.bytes(restore.getDisplacedBytes());
  }

  /** Words that follow a writer's name. */
  static String describeFailure(WriteFailure failure, String file) {
    return "got %s from %s on %s".formatted(failure.getErrno(), failure.getCall(), file);
  }

  private void sessionEnded(
      RuleContext context, WriteSession session, @Nullable SessionEnding abandonment) {
    if (!selection.covers(context.key()) || !selection.covers(session.writer)) {
      return;
    }
    TargetStoryBuilder target = builderOf(context.key());
    if (abandonment != null && abandonment.nodeLost()) {
      target.suspectLoss(context.timestamp(), session, abandonment);
      return;
    }
    WriterEvent<?> event = Objects.requireNonNull(endingEvent);
    WriterLaneBuilder actor = writers.register(event);
    // The chart goes on showing what a dead writer never flushed.
    long lost = abandonment == null ? 0 : session.unflushed();
    target.plot(actor.clock.at(event.nanos()), TrackedTarget.of(context).unflushed() + lost);
    if (abandonment == null) {
      target.finish(actor, event.nanos());
    } else {
      target.abandon(actor, event.nanos(), session, abandonment);
    }
  }

  /** Notes a verdict. A job's story leaves out verdicts on what a later job wrote. */
  private void verified(RuleContext context, Verdict verdict) {
    Writer last = TrackedTarget.of(context).lastWriter();
    if (selection.job() == null && selection.covers(context.key())) {
      builderOf(context.key()).setVerdict(context.timestamp(), verdict);
    } else {
      known(context)
          .filter(target -> last == null || selection.covers(last) || target.isOnlyRead())
          .ifPresent(target -> target.setVerdict(context.timestamp(), verdict));
    }
  }

  private <B> void onChange(
      Reactions<PublisherContext>.ForKind reactions,
      Class<B> type,
      BiFunction<String, B, String> action) {
    on(
        reactions,
        type,
        (s, event, actor, t) ->
            t.change(actor, event.nanos(), action.apply(t.name(), event.body())));
  }

  private <B> void on(
      Reactions<PublisherContext>.ForKind reactions, Class<B> type, Handler<B> handler) {
    reactions.onEvent(
        type,
        (context, event) -> {
          if (selection.covers(event.writer())
              && (targets.containsKey(context.key()) || selection.covers(context.key()))) {
            WriterLaneBuilder actor = writers.register(event);
            actor.touchedTarget = true;
            handler.handle(context, event, actor, builderOf(context.key()));
          }
        });
  }

  private Optional<TargetStoryBuilder> known(RuleContext context) {
    return Optional.ofNullable(targets.get(context.key()));
  }

  private TargetStoryBuilder builderOf(Key key) {
    return targets.computeIfAbsent(key, unused -> new TargetStoryBuilder(key, selection, timeline));
  }

  private String nameOf(String key) {
    return timeline.displayName(Key.parse(key).path());
  }

  private static void plot(
      RuleContext context,
      WriterEvent<?> event,
      WriterLaneBuilder actor,
      TargetStoryBuilder target) {
    target.plot(actor.clock.at(event.nanos()), TrackedTarget.of(context).unflushed());
  }
}
