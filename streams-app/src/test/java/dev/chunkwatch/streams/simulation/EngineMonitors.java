package dev.chunkwatch.streams.simulation;

import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.streams.engine.Engine;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.MemoryStore;
import dev.chunkwatch.streams.engine.TickSchedule;
import dev.chunkwatch.streams.replay.source.EventLogRecord;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * An engine for each partition, which lags, goes down, and starts again from its store. Its cache
 * is of any size, and is flushed or dropped after any record.
 */
final class EngineMonitors implements Monitors {
  private static final int MAX_LAG = 150;
  private static final int MAX_SKEW = 7_200_000;

  private final Simulation world;
  private final Random caching;
  private final List<Task> tasks;

  EngineMonitors(Simulation world, long seed) {
    this.world = world;
    caching = new Random(seed);
    tasks = IntStream.range(0, world.broker.partitions()).mapToObj(Task::new).toList();
  }

  @Override
  public void append(Key key, Object body) {
    tasks.get(Topics.partitionOf(key.toString(), tasks.size())).append(key, body);
  }

  @Override
  public void tick() {
    tasks.forEach(Task::tick);
  }

  @Override
  public Set<String> state() {
    tasks.forEach(Task::stop);
    return tasks.stream().flatMap(task -> task.store.keys().stream()).collect(Collectors.toSet());
  }

  private final class Task {
    final MemoryStore store = new MemoryStore(1L << (12 + caching.nextInt(16)));
    private final int partition;
    private Engine engine;
    private TickSchedule ticks;
    private int position;
    private long skew;
    private boolean woken;

    Task(int partition) {
      this.partition = partition;
    }

    void append(Key key, Object body) {
      world.broker.append(partition, world.timeline.instant(), key, body);
      if (!woken) {
        woken = true;
        world.timeline.after(world.random.nextInt(MAX_LAG), this::work);
      }
    }

    void tick() {
      if (!isUp() || world.random.nextInt(200) == 0) {
        stop();
      } else {
        start();
        long ownClock = world.timeline.instant().toEpochMilli() + skew;
        if (ticks.dueAt() <= ownClock) {
          append(Key.clock(partition), ticks.next(ownClock));
        }
      }
    }

    private void work() {
      woken = false;
      List<EventLogRecord> log = world.broker.records(partition);
      for (int end = log.size(); position < end && isUp(); position++) {
        start();
        EventLogRecord next = log.get(position);
        ticks.noteRead(next.body());
        for (EngineOutput output :
            engine.apply(next.key(), next.body(), next.appended(), next.offset())) {
          if (output instanceof EngineOutput.Fact fact) {
            EngineMonitors.this.append(fact.key(), fact.body());
          } else {
            world.broker.publish(output);
          }
        }
        if (caching.nextInt(8) == 0) {
          engine.flush();
          if (caching.nextInt(32) == 0) {
            engine = new Engine(world.rules, store);
          }
        }
      }
    }

    void stop() {
      if (engine != null) {
        engine.flush();
        engine = null;
      }
    }

    /** On another host, with another idea of the time. */
    private void start() {
      if (engine == null) {
        engine = new Engine(world.rules, store);
        Duration maxRest = Duration.ofSeconds(world.random.nextBoolean() ? 5 : 60);
        ticks = new TickSchedule(engine, Simulation.SETTINGS, maxRest, Duration.ofSeconds(10));
        skew = world.random.nextInt(-MAX_SKEW, MAX_SKEW);
      }
    }

    private boolean isUp() {
      return world.outages.isMonitorUp(partition, world.timeline.now());
    }
  }
}
