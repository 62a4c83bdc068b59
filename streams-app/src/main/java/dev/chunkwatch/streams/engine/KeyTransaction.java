package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.MovedRow;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Handles one record or timer of one key. Nothing is changed or published until it commits. */
final class KeyTransaction {
  final Key key;
  final Instant timestamp;
  final long offset;
  final ParsedSettings settings;
  final Rows rows;
  final KeyClock clock;
  final AlertChanges alertChanges = new AlertChanges(this);
  final FiringAlerts alerts = new FiringAlerts(this);
  final AlertNotes alertNotes = new AlertNotes(this);
  final ProjectionContext forProjections = new ProjectionContext(this);
  final PublisherContext forPublishers = new PublisherContext(this);

  private final KeyHandlers handlers;
  private final StateCache cache;
  private final List<EngineOutput> outputs = new ArrayList<>();
  private @Nullable Writer lastWriter;
  private String lastJob = "";
  private boolean timerFired;
  private boolean checkRequested;
  private boolean forgotten;

  KeyTransaction(
      Key key,
      Instant timestamp,
      long offset,
      LogClock log,
      ParsedSettings settings,
      KeyHandlers handlers,
      StateCache cache) {
    this.key = key;
    this.timestamp = timestamp;
    this.offset = offset;
    this.settings = settings;
    this.handlers = handlers;
    this.cache = cache;
    rows = cache.open(key);
    clock = new KeyClock(key, rows, log, timestamp);
  }

  void signal(Object message) {
    dispatch(message.getClass(), message);
  }

  boolean admits(Batch batch) {
    return handlers.admits(forProjections, batch);
  }

  void deliver(WriterEvent<?> event) {
    if (!handlers.diverts(forProjections, event)) {
      dispatch(event.body().getClass(), event);
    }
  }

  void fire(String timer) {
    timerFired = true;
    clock.cancelTimer(timer);
    dispatch(timer, timer);
  }

  boolean hasFiredTimer() {
    return timerFired;
  }

  @SuppressWarnings("ReferenceEquality") // The events of a batch share one object.
  String jobOf(Writer writer) {
    if (writer != lastWriter) {
      lastWriter = writer;
      lastJob = JobId.text(writer);
    }
    return lastJob;
  }

  void requestCheck() {
    checkRequested = true;
  }

  void output(EngineOutput output) {
    outputs.add(output);
  }

  List<MovedRow> packRows() {
    return handlers.following.values().stream()
        .flatMap(table -> table.pack(rows).stream())
        .filter(row -> !AlertMoves.isOfAnAlert(row))
        .toList();
  }

  void unpackRows(List<MovedRow> moved) {
    for (MovedRow row : moved) {
      FollowingTable<?> table = handlers.following.get(row.getTable());
      if (table != null) {
        table.unpack(this, row);
      }
    }
    signalRequestedCheck();
  }

  void forgetKey() {
    forgotten = true;
  }

  /** Adopts the changes, and returns what is to be published. */
  List<EngineOutput> commit(TimerIndex timers) {
    if (forgotten) {
      clock.cancelAllTimers();
    } else {
      signal(new EngineSignal.BeforeCommit());
    }
    alertChanges.publish();
    outputs.forEach(RecordSize::check);
    if (forgotten) {
      cache.erase(rows);
    } else {
      rows.commit();
    }
    clock.commit(timers);
    return outputs;
  }

  /** Commits only the removal of a timer that has failed, so that it can be set again. */
  void dropTimer(String name, TimerIndex timers) {
    clock.cancelTimer(name);
    rows.commit();
    clock.commit(timers);
  }

  /** Commits only that the key's time is so much earlier, which postpones its timers. */
  void setClockBack(long millis, TimerIndex timers) {
    clock.setBack(millis);
    rows.commit();
    clock.commit(timers);
  }

  /** Sends one message through the three phases. */
  private void dispatch(Object trigger, Object message) {
    KeyHandlers.Phases phases = handlers.byTrigger.get(trigger);
    if (phases == null) {
      return;
    }
    run(phases.projections(), forProjections, message);
    if (!phases.detectors().isEmpty()) {
      alerts.isolate();
      run(phases.detectors(), this, message);
      alerts.endIsolation();
    }
    signalRequestedCheck();
    run(phases.publishers(), forPublishers, message);
  }

  private static <C> void run(List<BiConsumer<C, Object>> phase, C context, Object message) {
    for (int i = 0; i < phase.size(); i++) {
      phase.get(i).accept(context, message);
    }
  }

  private void signalRequestedCheck() {
    if (checkRequested) {
      checkRequested = false;
      signal(new EngineSignal.Suspicion());
    }
  }
}
