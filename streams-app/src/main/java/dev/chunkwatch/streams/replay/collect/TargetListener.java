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
import dev.chunkwatch.avro.SwmrStart;
import dev.chunkwatch.avro.Truncate;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.WriteFailure;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.schemas.Key;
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

/** Follows the selected targets' events, as the rules see them: each once, and in order. */
final class TargetListener {
  private final ReplaySelection selection;
  private final WriterRegistry writers;
  private final TimelineBuilder timeline;
  private final Map<Key, TargetStoryBuilder> targets = new HashMap<>();

  /** The close or the death that the rules are at, since their signals do not carry it. */
  private @Nullable WriterEvent<?> endingEvent;

  private interface Handler<B> {
    void handle(
        RuleContext step, WriterEvent<B> act, WriterLaneBuilder who, TargetStoryBuilder target);
  }

  TargetListener(ReplaySelection selection, WriterRegistry cast, TimelineBuilder chronicle) {
    this.selection = selection;
    this.writers = cast;
    this.timeline = chronicle;
  }

  Map<Key, TargetStoryBuilder> targets() {
    return targets;
  }

  void beforeRules(Reactions<ProjectionContext>.ForKind of) {
    of.onEvent(Close.class, (step, act) -> endingEvent = act);
    of.onEvent(WriterEnd.class, (step, act) -> endingEvent = act);
  }

  void afterRules(Reactions<PublisherContext>.ForKind of) {
    onWork(of);
    onChanges(of);
    onTrouble(of);
    of.on(Signal.Finished.class, (step, finished) -> sessionEnded(step, finished.session(), null));
    of.on(
        Signal.Abandoned.class, (step, gone) -> sessionEnded(step, gone.session(), gone.ending()));
    of.on(
        Signal.Returned.class,
        (step, s) -> known(step).ifPresent(t -> t.clearSuspectedLoss(s.session())));
    of.on(Signal.Verified.class, (step, verified) -> verified(step, verified.verdict()));
  }

  private void onWork(Reactions<PublisherContext>.ForKind of) {
    on(
        of,
        Open.class,
        (step, act, who, target) -> {
          target.open(who, act.nanos(), act.body());
          plot(step, act, who, target);
        });
    on(
        of,
        RangeWrite.class,
        (step, act, who, target) -> {
          long length = act.body().getLength();
          target.write(who, act.nanos(), length, act.body().getUnflushed() ? length : 0);
          if (act.body().getUnflushed()) {
            plot(step, act, who, target);
          }
        });
    on(
        of,
        DataWrite.class,
        (step, act, who, target) -> {
          target.write(who, act.nanos(), 0, act.body().getBytes());
          plot(step, act, who, target);
        });
    on(
        of,
        Flush.class,
        (step, act, who, target) -> {
          target.flush(who, act.nanos());
          plot(step, act, who, target);
        });
    on(
        of,
        ChunkWrite.class,
        (s, act, who, t) -> t.write(who, act.nanos(), act.body().getLength(), 0));
    on(of, CallEnter.class, (step, act, who, target) -> who.enter(act, step.key().path()));
    on(of, CallLeave.class, (step, act, who, target) -> who.leave(step.key().path()));
    on(of, Close.class, (step, act, who, target) -> who.leave(step.key().path()));
    on(of, CallSample.class, (step, act, who, target) -> who.lastCall = act.body().getCall());
    on(of, WriterEnd.class, (step, act, who, target) -> who.end(act));
  }

  private void onChanges(Reactions<PublisherContext>.ForKind of) {
    onChange(of, SwmrStart.class, (name, start) -> "put " + name + " in SWMR mode");
    onChange(of, Truncate.class, (name, truncate) -> "emptied " + name);
    onChange(of, Remove.class, (name, remove) -> "deleted " + name);
    onChange(of, RenameTo.class, (name, to) -> "renamed " + name + " to " + nameOf(to.getTarget()));
    onChange(
        of,
        RenameFrom.class,
        (name, from) -> "put " + nameOf(from.getTarget()) + " in place as " + name);
    on(of, Truncate.class, (step, act, who, target) -> target.empty());
    on(of, Remove.class, (step, act, who, target) -> target.replace(true));
    on(of, RenameTo.class, (step, act, who, target) -> target.replace(true));
    on(of, RenameFrom.class, (step, act, who, target) -> target.replace(false));
  }

  private void onTrouble(Reactions<PublisherContext>.ForKind of) {
    on(
        of,
        WriteFailure.class,
        (step, act, who, target) ->
            target.fail(who, act.nanos(), describeFailure(act.body(), target.name())));
    on(
        of,
        DecodeFailure.class,
        (step, act, who, target) -> {
          String chunk = act.body().getKey().isEmpty() ? "a chunk" : act.body().getKey();
          target.fail(who, act.nanos(), "could not decode " + chunk + " of " + target.name());
        });
  }

  /** Follows a writer's name. */
  static String describeFailure(WriteFailure failure, String file) {
    return "got %s from %s on %s".formatted(failure.getErrno(), failure.getCall(), file);
  }

  private void sessionEnded(
      RuleContext step, WriteSession session, @Nullable SessionEnding abandonment) {
    if (!selection.covers(step.key()) || !selection.covers(session.writer)) {
      return;
    }
    TargetStoryBuilder target = builderOf(step.key());
    if (abandonment != null && abandonment.nodeLost()) {
      target.suspectLoss(step.timestamp(), session, abandonment);
      return;
    }
    WriterEvent<?> act = Objects.requireNonNull(endingEvent);
    WriterLaneBuilder who = writers.register(act);
    // What a dead writer never flushed stays in the picture.
    long lost = abandonment == null ? 0 : session.unflushed();
    target.plot(who.clock.at(act.nanos()), TrackedTarget.of(step).unflushed() + lost);
    if (abandonment == null) {
      target.finish(who, act.nanos());
    } else {
      target.abandon(who, act.nanos(), session, abandonment);
    }
  }

  /** In a job's story, a verdict on what a later job wrote has no place. */
  private void verified(RuleContext step, Verdict verdict) {
    Writer last = TrackedTarget.of(step).lastWriter();
    if (selection.job() == null && selection.covers(step.key())) {
      builderOf(step.key()).setVerdict(step.timestamp(), verdict);
    } else {
      known(step)
          .filter(target -> last == null || selection.covers(last) || target.isOnlyRead())
          .ifPresent(target -> target.setVerdict(step.timestamp(), verdict));
    }
  }

  private <B> void onChange(
      Reactions<PublisherContext>.ForKind of, Class<B> type, BiFunction<String, B, String> deed) {
    on(of, type, (s, act, who, t) -> t.change(who, act.nanos(), deed.apply(t.name(), act.body())));
  }

  private <B> void on(Reactions<PublisherContext>.ForKind of, Class<B> type, Handler<B> handler) {
    of.onEvent(
        type,
        (step, act) -> {
          if (selection.covers(act.writer())
              && (targets.containsKey(step.key()) || selection.covers(step.key()))) {
            WriterLaneBuilder who = writers.register(act);
            who.touchedTarget = true;
            handler.handle(step, act, who, builderOf(step.key()));
          }
        });
  }

  private Optional<TargetStoryBuilder> known(RuleContext step) {
    return Optional.ofNullable(targets.get(step.key()));
  }

  private TargetStoryBuilder builderOf(Key key) {
    return targets.computeIfAbsent(key, unused -> new TargetStoryBuilder(key, selection, timeline));
  }

  private String nameOf(String key) {
    return timeline.displayName(Key.parse(key).path());
  }

  private static void plot(
      RuleContext step, WriterEvent<?> act, WriterLaneBuilder who, TargetStoryBuilder target) {
    target.plot(who.clock.at(act.nanos()), TrackedTarget.of(step).unflushed());
  }
}
