package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Pace;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Tick;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.streams.engine.TimerIndex.Timer;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies the records of one partition to its state, one at a time. */
public final class Engine {
  /** How often a partition should get a tick. */
  public static final Duration TICK_INTERVAL = Duration.ofSeconds(1);

  private static final Logger LOG = LoggerFactory.getLogger(Engine.class);
  private static final String CLOCK_KEY = "\1clock";

  private final PartitionStore store;
  private final TimerIndex timers;
  private final Reactions reactions = new Reactions();
  private final List<Setting<?>> known = new ArrayList<>();
  private @Nullable LogClock clock;
  private Settings settings = Settings.DEFAULTS;

  public Engine(List<Rule> rules, PartitionStore store) {
    this.store = store;
    timers = new TimerIndex(store);
    new BatchSequencer().register(reactions);
    for (Rule rule : rules) {
      rule.register(reactions);
      known.addAll(rule.settings());
    }
  }

  /**
   * Handles a record, and returns what to publish. If it throws, the state is as it was.
   *
   * @param body what its envelope holds
   * @param appended its timestamp
   */
  public List<EngineOutput> apply(Key key, Object body, Instant appended, long offset) {
    if (body instanceof Tick tick) {
      return tick(tick, appended, offset);
    }
    RuleContext step = new RuleContext(key, appended, offset, clock(), settings, reactions, store);
    Instant reached = reachedBy(body, step);
    if (reached != null && step.hold(reached)) {
      // The timers that fell due before this record have had their step, as they would have live.
      List<EngineOutput> outputs = new ArrayList<>(step.commit(timers));
      try {
        outputs.addAll(apply(key, body, appended, offset));
      } catch (IllegalArgumentException | IllegalStateException | NullPointerException e) {
        outputs.add(new EngineOutput.DeadLetter(String.valueOf(e.getMessage())));
      }
      return outputs;
    }
    if (body instanceof Pace pace ? pace.getReleased() : body instanceof Batch && reached == null) {
      step.release();
    }
    if (!(body instanceof Settle settle && BatchSequencer.postpones(step, settle))) {
      step.signal(body);
    }
    return step.commit(timers);
  }

  /** The time of day of a record that this comes from, if the key's clock is to follow it. */
  private static @Nullable Instant reachedBy(Object body, RuleContext step) {
    if (body instanceof Pace pace) {
      return pace.getReleased() && !step.isHeld() ? null : pace.getReached();
    }
    return body instanceof Batch batch ? batch.getRecordedAt() : null;
  }

  private List<EngineOutput> tick(Tick tick, Instant appended, long offset) {
    LogClock before = clock();
    boolean changed = !before.settings().equals(tick.getSettings());
    if (changed) {
      // A tick with a value that does not parse is refused here, and not by every later record.
      known.forEach(new Settings(tick.getSettings())::get);
    }
    LogClock after = before.after(tick, appended);
    store.put(CLOCK_KEY, StateFormat.encode(after));
    adopt(after);

    // Timers were set by the old settings, so on a change all come now and set themselves anew.
    List<EngineOutput> outputs = new ArrayList<>();
    for (Timer timer :
        timers.between(before.millis(), changed ? Long.MAX_VALUE - 1 : after.millis())) {
      RuleContext step =
          new RuleContext(timer.key(), appended, offset, after, settings, reactions, store);
      try {
        if (step.isSet(timer)) {
          step.fire(timer.name());
          outputs.addAll(step.commit(timers));
        }
      } catch (IllegalArgumentException | IllegalStateException | NullPointerException e) {
        LOG.error("timer {} of {} failed", timer.name(), timer.key(), e);
        new RuleContext(timer.key(), appended, offset, after, settings, reactions, store)
            .cancel(timer.name(), timers);
        outputs.add(
            new EngineOutput.DeadLetter(
                "timer %s of %s: %s".formatted(timer.name(), timer.key(), e.getMessage())));
      }
    }
    return outputs;
  }

  /** Read on first use: Kafka Streams hands out a store before it has finished restoring. */
  private LogClock clock() {
    if (clock != null) {
      return clock;
    }
    byte[] stored = store.get(CLOCK_KEY);
    return adopt(stored == null ? LogClock.START : StateFormat.decode(stored, LogClock.class));
  }

  private LogClock adopt(LogClock current) {
    clock = current;
    settings = new Settings(current.settings());
    return current;
  }
}
