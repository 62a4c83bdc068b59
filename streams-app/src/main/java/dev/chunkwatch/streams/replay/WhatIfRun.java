package dev.chunkwatch.streams.replay;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.DeadlineNear;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.NodeChange;
import dev.chunkwatch.avro.NodePause;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Tick;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.streams.detector.deadlinenear.DeadlineNearDetector;
import dev.chunkwatch.streams.engine.Engine;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.projection.node.NodeLiveness;
import dev.chunkwatch.streams.replay.collect.AlertCollector;
import dev.chunkwatch.streams.replay.collect.StoryBuilder;
import dev.chunkwatch.streams.replay.source.EventLogRecord;
import dev.chunkwatch.streams.replay.source.ReplaySelection;
import dev.chunkwatch.streams.replay.source.ReplaySource;
import dev.chunkwatch.streams.replay.story.AlertComparison;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Runs the rules under overridden settings, alongside the run under the original ones.
 *
 * <p>Two kinds of record in the log depend on the original settings. Facts that were sent by a
 * time-out that is overridden are dropped and derived again. A revalidation request that only this
 * run makes has no answer in the log, so it gets the verdict that held at that time, or else the
 * next one. Ticks depend on them too: where only this run has a time-out near, it makes its own.
 */
final class WhatIfRun {
  private final ReplaySelection selection;
  private final ReplaySource.Scope scope;
  private final StoryBuilder story;
  private final ReplayEngines engines;
  private final AlertCollector recordedAlerts;

  /** The runs of the jobs whose keys are replayed. */
  private final Set<String> runs = new HashSet<>();

  /** The offset of each partition's last record. A derived fact is given that offset. */
  private final Map<Integer, Long> offsets = new HashMap<>();

  /** By partition: its last tick in the log, and when this run would make the next. */
  private final Map<Integer, EventLogRecord> ticks = new HashMap<>();

  private final Map<Integer, Instant> tickDue = new HashMap<>();

  private final Map<Key, Verdict> verdicts = new HashMap<>();
  private final Map<Key, String> recordedRequests = new HashMap<>();
  private final Map<Key, String> unanswered = new HashMap<>();
  private final Deque<EngineOutput.Fact> derived = new ArrayDeque<>();
  private Map<String, String> recordedSettings = Map.of();

  WhatIfRun(ReplaySelection selection, ReplaySource.Scope scope, StoryBuilder story) {
    this.selection = selection;
    this.scope = scope;
    this.story = story;
    engines = new ReplayEngines(story.observing(ReplayEngines.RULES), selection.overrides());
    recordedAlerts = new AlertCollector(selection);
  }

  /**
   * Makes the ticks that a monitor would have made before this time, in rests that the original
   * settings allowed. Returns the time of the last.
   */
  Optional<Instant> tickUntil(Instant until, ReplayEngines original) {
    Optional<Instant> last = Optional.empty();
    while (true) {
      Optional<EventLogRecord> next =
          ticks.values().stream()
              .filter(
                  tick ->
                      engines.awaitsTick(tick.partition())
                          && !original.awaitsTick(tick.partition()))
              .map(this::nextInRest)
              .filter(
                  tick ->
                      ((Tick) tick.body()).getRestMillis() > 0 && tick.appended().isBefore(until))
              .min(Comparator.comparing(EventLogRecord::appended));
      if (next.isEmpty()) {
        return last;
      }
      apply(next.get());
      applyDerived(next.get().appended());
      last = next.map(EventLogRecord::appended);
    }
  }

  /** The tick that is due next in the rest that this one began. It announces what is left of it. */
  private EventLogRecord nextInRest(EventLogRecord began) {
    Tick tick = (Tick) began.body();
    Instant due = Objects.requireNonNull(tickDue.get(began.partition()));
    Duration passed = Duration.between(began.appended(), due);
    return new EventLogRecord(
        began.partition(),
        offsets.getOrDefault(began.partition(), 0L),
        due,
        began.key(),
        new Tick(
            tick.getTime().plus(passed),
            tick.getSettings(),
            tick.getRestMillis() - passed.toMillis()));
  }

  /** Applies a record. {@code recorded} is the rules' output for it under the original settings. */
  void follow(EventLogRecord entry, List<EngineOutput> recorded) {
    offsets.put(entry.partition(), entry.offset());
    if (entry.body() instanceof Tick tick) {
      recordedSettings = tick.getSettings();
      ticks.put(entry.partition(), entry);
    } else if (entry.body() instanceof Batch batch && entry.key().kind() == Key.Kind.JOB) {
      runs.add(batch.getWriter().getRun());
    } else if (entry.body() instanceof Verdict verdict) {
      unanswered.remove(entry.key(), verdict.getRequest());
    }
    recorded.forEach(this::noteOriginalOutput);
    if (!isDerivedHere(entry.body())) {
      apply(entry);
    }
    applyDerived(entry.appended());
  }

  private void applyDerived(Instant time) {
    while (!derived.isEmpty()) {
      EngineOutput.Fact fact = derived.remove();
      int partition = Topics.partitionOf(fact.key().toString(), scope.partitions());
      long offset = offsets.getOrDefault(partition, 0L);
      apply(new EventLogRecord(partition, offset, time, fact.key(), fact.body()));
    }
  }

  AlertComparison comparison(Instant until) {
    List<AlertComparison.Change> changes = new ArrayList<>();
    new TreeMap<>(selection.overrides())
        .forEach(
            (key, value) ->
                changes.add(new AlertComparison.Change(key, recordedSettings.get(key), value)));
    return AlertComparison.of(changes, recordedAlerts.first(), story.alerts().first(), until);
  }

  private void noteOriginalOutput(EngineOutput recorded) {
    if (recorded instanceof EngineOutput.AlertChange change) {
      recordedAlerts.add(change.alert());
    } else if (recorded instanceof EngineOutput.RevalidatorWork work
        && work.body() instanceof RevalidationRequest request) {
      recordedRequests.put(work.key(), request.getId());
    } else if (recorded instanceof EngineOutput.FileChange change) {
      FileState state = change.state();
      verdicts.compute(change.key(), (key, old) -> state == null ? null : state.getVerdict());
      answer(change.key());
    }
  }

  private void apply(EventLogRecord entry) {
    if (entry.body() instanceof Tick || !engines.awaitsTick(entry.partition())) {
      tickDue.put(entry.partition(), entry.appended().plus(Engine.TICK_INTERVAL));
    }
    List<EngineOutput> outputs = engines.apply(entry);
    story.addOutputs(outputs);
    for (EngineOutput output : outputs) {
      if (output instanceof EngineOutput.Fact fact
          && isDerivedHere(fact.body())
          && scope.keys().contains(fact.key())) {
        derived.add(fact);
      } else if (output instanceof EngineOutput.RevalidatorWork work
          && work.body() instanceof RevalidationRequest request) {
        unanswered.put(work.key(), request.getId());
        answer(work.key());
      }
    }
  }

  private void answer(Key target) {
    String request = unanswered.get(target);
    Verdict verdict = verdicts.get(target);
    if (request != null && verdict != null && !request.equals(recordedRequests.get(target))) {
      unanswered.remove(target);
      derived.add(
          new EngineOutput.Fact(target, Verdict.newBuilder(verdict).setRequest(request).build()));
    }
  }

  private boolean hasOverriddenTimeout(String node) {
    return selection.overrides().containsKey(NodeLiveness.AFTER.key())
        && scope.keys().contains(Key.node(node));
  }

  /**
   * Whether this run derives a fact itself. It cannot if the node or job that sent it is not
   * replayed.
   */
  private boolean isDerivedHere(Object fact) {
    if (fact instanceof NodeChange change) {
      return hasOverriddenTimeout(change.getNode());
    } else if (fact instanceof NodePause pause) {
      return hasOverriddenTimeout(pause.getNode());
    }
    return fact instanceof DeadlineNear near
        && selection.overrides().containsKey(DeadlineNearDetector.WITHIN.key())
        && runs.contains(near.getRun());
  }
}
