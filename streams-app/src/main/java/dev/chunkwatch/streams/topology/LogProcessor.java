package dev.chunkwatch.streams.topology;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.avro.AgentHealth;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Health;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.JobTarget;
import dev.chunkwatch.avro.LogSpan;
import dev.chunkwatch.avro.PartitionHealth;
import dev.chunkwatch.avro.Tick;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.SchemaRegistry;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.streams.Rules;
import dev.chunkwatch.streams.engine.Engine;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.RecordSize;
import dev.chunkwatch.streams.engine.TickSchedule;
import dev.chunkwatch.streams.projection.revalidation.AlertedTargets;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.streams.errors.StreamsException;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.api.RecordMetadata;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Hosts the {@link Engine} for one partition: decodes, publishes, and appends the ticks. */
final class LogProcessor implements Processor<byte[], byte[], byte[], byte[]> {
  private static final Logger LOG = LoggerFactory.getLogger(LogProcessor.class);

  /** How often the partition's health is published. It goes with a tick, to share a transaction. */
  static final Duration REPORT_INTERVAL = Duration.ofSeconds(5);

  private static final int MAX_REASON_LENGTH = 2000;

  private final KafkaCluster kafka;
  private final Settings settings;
  private final Duration maxRest;
  private final MonitorMeters meters;
  private final RestingPartitions resting;
  private final CommitPace commits = new CommitPace();

  @SuppressWarnings("NullAway.Init")
  private ProcessorContext<byte[], byte[]> context;

  @SuppressWarnings("NullAway.Init")
  private Engine engine;

  @SuppressWarnings("NullAway.Init")
  private TickSchedule schedule;

  @SuppressWarnings("NullAway.Init")
  private PartitionTicker ticker;

  private long reportedAt;
  private long coveredUntil;
  private @Nullable Instant reached;

  LogProcessor(KafkaCluster kafka, Settings settings, Duration maxRest, MonitorMeters meters) {
    this.maxRest = maxRest;
    resting = meters.resting;
    this.kafka = kafka;
    this.meters = meters;
    this.settings = settings;
  }

  @Override
  public void init(ProcessorContext<byte[], byte[]> context) {
    this.context = context;
    engine = context.<RocksStore>getStateStore(MonitorTopology.STORE).startEngine(Rules.ALL);
    meters.reached(context.taskId().partition(), context.currentSystemTimeMs());
    schedule =
        new TickSchedule(
            engine, settings, maxRest, settings.get(AlertedTargets.EVERY).dividedBy(2));
    ticker = new PartitionTicker(context, schedule, commits, resting, this::append);
    ticker.start();
  }

  @Override
  public void process(Record<byte[], byte[]> record) {
    RecordMetadata place = context.recordMetadata().orElseThrow();
    meters.reached(place.partition(), record.timestamp());
    reached = Instant.ofEpochMilli(record.timestamp());
    commits.noteRead(record.timestamp(), context.currentSystemTimeMs());
    Object body = null;
    List<EngineOutput> outputs;
    try {
      if (record.key() == null || record.value() == null) {
        throw new IllegalArgumentException("the record has no key or no value");
      }
      Key key = Key.parse(new String(record.key(), UTF_8));
      body = kafka.events().decode(record.value()).getBody();
      outputs = engine.apply(key, body, reached, place.offset());
      meters.applied(key, body, outputs);
      schedule.noteRead(body);
      if (body instanceof Tick tick) {
        commits.noteTick(tick.getTime().toEpochMilli(), record.timestamp());
      }
    } catch (StreamsException | SchemaRegistry.Unavailable e) {
      // The store, the transaction or the registry has failed, which is not this record's fault.
      throw e;
    } catch (RuntimeException e) {
      LOG.debug("the failure in full", e);
      outputs = List.of(new EngineOutput.DeadLetter(String.valueOf(e.getMessage())));
    }
    for (EngineOutput output : outputs) {
      if (output instanceof EngineOutput.DeadLetter dead) {
        sendDeadLetter(record, place, dead.reason());
      } else {
        publish(output);
      }
    }
    if (body != null && commits.isDueAtOnce(body, outputs, context.currentSystemTimeMs())) {
      context.commit();
    }
    ticker.plan(context.currentSystemTimeMs());
  }

  /** The record is cut to fit, since one that came compressed may be of any size. */
  private void sendDeadLetter(Record<byte[], byte[]> record, RecordMetadata place, String reason) {
    String brief = reason.substring(0, Math.min(reason.length(), MAX_REASON_LENGTH));
    LOG.warn(
        "record {} of partition {} is a dead letter: {}", place.offset(), place.partition(), brief);
    byte[] key = cut(record.key(), RecordSize.MAX_BYTES);
    byte[] value = cut(record.value(), RecordSize.MAX_BYTES - (key == null ? 0 : key.length));
    var letter = new Record<>(key, value, record.timestamp());
    letter
        .headers()
        .add("chunkwatch.reason", brief.getBytes(UTF_8))
        .add("chunkwatch.place", (place.partition() + "@" + place.offset()).getBytes(UTF_8));
    context.forward(letter, kafka.topics().deadLetters());
    meters.deadLetter();
  }

  private static byte @Nullable [] cut(byte @Nullable [] bytes, int length) {
    return bytes == null || bytes.length <= length ? bytes : Arrays.copyOf(bytes, length);
  }

  @Override
  public void close() {
    meters.left(context.taskId().partition());
  }

  /**
   * Appends a tick to the log. It lands behind all that is queued, so no time-out can overtake the
   * close that would stop it.
   */
  private void append(Tick tick) {
    Key key = Key.clock(context.taskId().partition());
    send(MonitorTopology.TICKS, key, kafka.events().encode(new Envelope(tick)));
    if (reached != null) {
      reportIfDue(key, tick);
    }
  }

  /** A report of a long rest covers the next ones too, which chores may begin every few minutes. */
  private void reportIfDue(Key key, Tick tick) {
    long now = tick.getTime().toEpochMilli();
    long interval = REPORT_INTERVAL.toMillis();
    long cover = tick.getRestMillis() > interval ? 2 * tick.getRestMillis() : 0;
    boolean due =
        cover > 0
            ? now + tick.getRestMillis() > coveredUntil
            : now + Engine.TICK_INTERVAL.toMillis() > reportedAt + interval;
    if (due) {
      reportedAt = now;
      coveredUntil = now + cover;
      Object name = context.appConfigs().getOrDefault(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG, "");
      Instant upTo = Instant.ofEpochMilli(meters.readUpTo(context.taskId().partition()));
      publish(
          new EngineOutput.HealthChange(
              key, new PartitionHealth(name.toString(), upTo, tick.getTime(), cover)));
    }
  }

  /** Whether an output can wait for the regular commit, as growth and heartbeats can. */
  private static boolean isRoutine(EngineOutput output) {
    return (output instanceof EngineOutput.FileChange file
            && file.state() != null
            && !file.state().getRemoved()
            && file.state().getVerdict() == null)
        || (output instanceof EngineOutput.JobChange job && isRoutine(job))
        || (output instanceof EngineOutput.HealthChange health
            && health.body() instanceof AgentHealth agent
            && !agent.getLost());
  }

  /** A command that decides on a job sends a Settle, whose answer is committed at once. */
  private static boolean isRoutine(EngineOutput.JobChange job) {
    return job.body() instanceof LogSpan
        || job.body() instanceof JobTarget
        || (job.body() instanceof JobState state
            && state.getActiveRuns() > 0
            && state.getSettled() == null);
  }

  private void publish(EngineOutput output) {
    if (!isRoutine(output)) {
      commits.noteUrgentOutput();
    }
    if (output instanceof EngineOutput.Fact fact) {
      send(kafka.events(), fact.key(), new Envelope(fact.body()));
    } else if (output instanceof EngineOutput.RevalidatorWork work) {
      send(kafka.requests(), work.key(), work.request());
    } else if (output instanceof EngineOutput.AlertChange change) {
      send(change.alert());
    } else if (output instanceof EngineOutput.AlertRepeat repeat) {
      send(repeat.alert());
    } else if (output instanceof EngineOutput.FileChange change) {
      send(kafka.files(), change.key(), change.state());
    } else if (output instanceof EngineOutput.JobChange change) {
      send(kafka.jobs(), change.key(), change.body() == null ? null : new JobRecord(change.body()));
    } else if (output instanceof EngineOutput.SilenceChange change) {
      send(kafka.silences(), change.key(), change.silence());
    } else if (output instanceof EngineOutput.HealthChange change) {
      send(kafka.health(), change.key(), change.body() == null ? null : new Health(change.body()));
    }
  }

  private void send(Alert alert) {
    send(kafka.alerts(), alert.getId(), alert);
    send(kafka.topics().alertsJson(), alert.getId(), AlertJson.format(alert).getBytes(UTF_8));
  }

  private <T extends SpecificRecordBase> void send(Topic<T> topic, Object key, @Nullable T value) {
    send(topic.name(), key, value == null ? null : topic.encode(value));
  }

  private void send(String sink, Object key, byte @Nullable [] value) {
    context.forward(
        new Record<>(key.toString().getBytes(UTF_8), value, context.currentSystemTimeMs()), sink);
  }
}
