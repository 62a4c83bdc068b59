package dev.chunkwatch.streams.replay;

import dev.chunkwatch.avro.Tick;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.Rules;
import dev.chunkwatch.streams.engine.Engine;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.EngineSignal;
import dev.chunkwatch.streams.engine.MemoryStore;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.projection.content.ChangeLog;
import dev.chunkwatch.streams.replay.source.EventLogRecord;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One in-memory engine for each partition, where a monitor has one on disk. */
final class ReplayEngines {
  static final List<Rule> RULES =
      Stream.concat(Stream.of(new NoDigests()), Rules.ALL.stream()).toList();

  private static final Logger LOG = LoggerFactory.getLogger(ReplayEngines.class);

  private final List<Rule> rules;
  private final Map<String, String> overrides;
  private final Map<Integer, Engine> engines = new HashMap<>();

  /** Only a revalidator reads the digests, and they grow with every write. */
  private static final class NoDigests implements Projection {
    @Override
    public void register(Reactions<ProjectionContext> reactions) {
      reactions
          .of(Key.Kind.TARGET)
          .on(EngineSignal.Begin.class, (context, begin) -> ChangeLog.markIncomplete(context));
    }
  }

  ReplayEngines(List<Rule> rules, Map<String, String> overrides) {
    this.rules = rules;
    this.overrides = overrides;
  }

  List<EngineOutput> apply(EventLogRecord entry) {
    Object body = entry.body() instanceof Tick tick ? overridden(tick) : entry.body();
    try {
      return engines
          .computeIfAbsent(entry.partition(), this::start)
          .apply(entry.key(), body, entry.appended(), entry.offset());
    } catch (RuntimeException deadLetter) {
      LOG.warn("skipped record {} of {}: {}", entry.offset(), entry.key(), deadLetter.toString());
      return List.of();
    }
  }

  /** Whether a monitor would end the partition's rest now. */
  boolean awaitsTick(int partition) {
    Engine engine = engines.get(partition);
    return engine != null && engine.awaitsTick();
  }

  /** Starts an engine with a tick at time zero, which sets the overrides and moves no clock. */
  private Engine start(int partition) {
    Engine engine = new Engine(rules, new MemoryStore());
    engine.apply(Key.clock(partition), new Tick(Instant.EPOCH, overrides, 0L), Instant.EPOCH, -1);
    return engine;
  }

  private Tick overridden(Tick tick) {
    if (overrides.isEmpty()) {
      return tick;
    }
    Map<String, String> settings = new HashMap<>(tick.getSettings());
    settings.putAll(overrides);
    return new Tick(tick.getTime(), settings, tick.getRestMillis());
  }
}
