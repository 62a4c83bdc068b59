package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Tick;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.streams.engine.TimerIndex.Timer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies the records of one partition to its state, one at a time. */
public final class Engine {
  /** How often a partition should get a tick, except during a rest. */
  public static final Duration TICK_INTERVAL = Duration.ofSeconds(1);

  /** An outage during a rest may use up this part of what is left of a time-out, and no more. */
  static final int RESTS_PER_TIMEOUT = 4;

  private static final Logger LOG = LoggerFactory.getLogger(Engine.class);

  private final PartitionStore store;
  private final StateCache cache;
  private final TimerIndex timers;
  private final HeldKeys held;
  private final Map<Key.Kind, KeyHandlers> handlers = new EnumMap<>(Key.Kind.class);
  private final List<Setting<?>> declaredSettings = new ArrayList<>();
  private @Nullable StoredClock storedClock;
  private @Nullable LogClock clock;
  private ParsedSettings settings = new ParsedSettings(Settings.DEFAULTS);

  /** The timestamp of the record at hand. */
  private Instant current = Instant.EPOCH;

  public Engine(List<Rule> rules, PartitionStore store) {
    this.store = store;
    cache = new StateCache(store);
    timers = new TimerIndex(store, this::holdIfNear);
    held = new HeldKeys(store);
    register(new BatchSequencer());
    for (Rule rule : rules) {
      register(rule);
      declaredSettings.addAll(rule.settings());
    }
  }

  /**
   * Handles a record, and returns what to publish. If it throws, the state is as it was.
   *
   * @param body what its envelope holds
   * @param appended its timestamp
   */
  public List<EngineOutput> apply(Key key, Object body, Instant appended, long offset) {
    current = appended;
    if (body instanceof Tick tick) {
      return tick(tick, appended, offset);
    }
    KeyTransaction transaction = open(key, appended, offset);
    transaction.signal(new EngineSignal.Begin());
    transaction.clock.advance(body, transaction::fire);
    if (transaction.hasFiredTimer()) {
      // Timers that fell due before this record commit on their own, as they would have live.
      List<EngineOutput> outputs = new ArrayList<>(transaction.commit(timers));
      try {
        outputs.addAll(apply(key, body, appended, offset));
      } catch (IllegalArgumentException | IllegalStateException | NullPointerException e) {
        outputs.add(new EngineOutput.DeadLetter(String.valueOf(e.getMessage())));
      }
      return outputs;
    }
    transaction.clock.followTicksIfLive(body);
    if (!(body instanceof Settle settle
        && BatchSequencer.postpones(transaction.forProjections, settle))) {
      transaction.signal(body);
    }
    return transaction.commit(timers);
  }

  /** Writes out the cached changes. Only then can another engine go on from the store. */
  public void flush() {
    cache.flush();
  }

  /** Whether the current rest must end, because a time-out has come near. */
  public boolean awaitsTick() {
    return held.any();
  }

  /** When the first timer, or the first time-out, is due in the log's time; at most the limit. */
  long firstTimer(long limit, boolean timeoutsOnly) {
    return timeoutsOnly
        ? timers.firstDue(clock().millis(), limit, this::isTimeout)
        : timers.firstDue(clock().millis(), limit);
  }

  private boolean isTimeout(Timer timer) {
    return !handlersOf(timer.key().kind()).chores.contains(timer.name());
  }

  private void holdIfNear(Timer timer) {
    LogClock log = clock();
    if (log.rests() && timer.due() <= horizon() && isTimeout(timer)) {
      held.hold(timer.key(), log.at(current));
    }
  }

  private long horizon() {
    return clock().at(current) + RESTS_PER_TIMEOUT * clock().rest();
  }

  private void register(Rule rule) {
    if (rule instanceof Projection projection) {
      projection.register(
          new Reactions<ProjectionContext>(
              this::handlersOf,
              (phases, handler) -> phases.projections().add(handler),
              transaction -> transaction.forProjections));
      projection.filter(new EventFilters(this::handlersOf));
    } else if (rule instanceof Detector detector) {
      AlertKind kind = detector.kind();
      detector.register(
          new Reactions<DetectorContext>(
              this::handlersOf,
              (phases, handler) ->
                  phases
                      .detectors()
                      .add(
                          (within, message) ->
                              handler.accept(new DetectorContext(within, kind), message)),
              transaction -> new DetectorContext(transaction, kind)));
    } else if (rule instanceof Publisher publisher) {
      publisher.register(
          new Reactions<PublisherContext>(
              this::handlersOf,
              (phases, handler) -> phases.publishers().add(handler),
              transaction -> transaction.forPublishers));
    }
  }

  private KeyHandlers handlersOf(Key.Kind kind) {
    return handlers.computeIfAbsent(kind, unused -> new KeyHandlers());
  }

  private KeyTransaction open(Key key, Instant appended, long offset) {
    // Reading the clock for the first time also loads the settings.
    LogClock log = held.clockOf(key, clock());
    return new KeyTransaction(key, appended, offset, log, settings, handlersOf(key.kind()), cache);
  }

  private List<EngineOutput> tick(Tick tick, Instant appended, long offset) {
    LogClock before = clock();
    boolean changed = !before.settings().equals(tick.getSettings());
    if (changed) {
      // A tick with a value that does not parse is refused here, and not by every later record.
      declaredSettings.forEach(new Settings(tick.getSettings())::get);
    }
    LogClock after = before.after(tick, appended);
    storedClock().write(after);
    adopt(after);
    if (before.rests()) {
      held.releaseAll()
          .forEach(
              (key, since) -> {
                long outage = before.outageSince(since, after);
                if (outage > 0) {
                  open(key, appended, offset).setClockBack(outage, timers);
                }
              });
    }

    // Timers were set by the old settings, so after a change all fire and are set again.
    List<EngineOutput> outputs = new ArrayList<>();
    for (Timer timer :
        timers.between(before.millis(), changed ? Long.MAX_VALUE - 1 : after.millis())) {
      KeyTransaction transaction = open(timer.key(), appended, offset);
      try {
        if (transaction.clock.isSet(timer)) {
          transaction.signal(new EngineSignal.Begin());
          transaction.fire(timer.name());
          outputs.addAll(transaction.commit(timers));
        }
      } catch (IllegalArgumentException | IllegalStateException | NullPointerException e) {
        LOG.error("timer {} of {} failed", timer.name(), timer.key(), e);
        open(timer.key(), appended, offset).dropTimer(timer.name(), timers);
        outputs.add(
            new EngineOutput.DeadLetter(
                "timer %s of %s: %s".formatted(timer.name(), timer.key(), e.getMessage())));
      }
    }
    // The monitor may have announced the rest before it had read what set these.
    if (after.rests()) {
      timers.between(after.millis(), horizon()).forEach(this::holdIfNear);
    }
    return outputs;
  }

  LogClock clock() {
    return clock != null ? clock : adopt(storedClock().read());
  }

  /** Read on first use: Kafka Streams hands out a store before it has finished restoring. */
  private StoredClock storedClock() {
    if (storedClock == null) {
      storedClock = new StoredClock(store);
    }
    return storedClock;
  }

  private LogClock adopt(LogClock current) {
    clock = current;
    if (!settings.areFrom(current.settings())) {
      settings = new ParsedSettings(new Settings(current.settings()));
    }
    return current;
  }
}
