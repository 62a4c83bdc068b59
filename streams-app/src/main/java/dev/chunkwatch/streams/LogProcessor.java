package dev.chunkwatch.streams;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.avro.Tick;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Codec;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.streams.engine.Engine;
import dev.chunkwatch.streams.engine.Output;
import java.time.Instant;
import java.util.List;
import org.apache.kafka.streams.errors.StreamsException;
import org.apache.kafka.streams.processor.PunctuationType;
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

  private final Topics topics;
  private final Settings settings;

  @SuppressWarnings("NullAway.Init")
  private ProcessorContext<byte[], byte[]> context;

  @SuppressWarnings("NullAway.Init")
  private Engine engine;

  LogProcessor(Topics topics, Settings settings) {
    this.topics = topics;
    this.settings = settings;
  }

  @Override
  public void init(ProcessorContext<byte[], byte[]> context) {
    this.context = context;
    engine = new Engine(Rules.ALL, new RocksStore(context.getStateStore(MonitorTopology.STORE)));
    context.schedule(Engine.TICK_INTERVAL, PunctuationType.WALL_CLOCK_TIME, this::appendTick);
  }

  @Override
  public void process(Record<byte[], byte[]> record) {
    RecordMetadata place = context.recordMetadata().orElseThrow();
    List<Output> outputs;
    try {
      if (record.key() == null || record.value() == null) {
        throw new IllegalArgumentException("the record has no key or no value");
      }
      Key key = Key.parse(new String(record.key(), UTF_8));
      Object body = Codec.EVENTS.decode(record.value()).getBody();
      outputs = engine.apply(key, body, Instant.ofEpochMilli(record.timestamp()), place.offset());
    } catch (StreamsException e) {
      // The store or the transaction has failed, which is not this record's fault.
      throw e;
    } catch (RuntimeException e) {
      LOG.warn(
          "record {} of partition {} is a dead letter: {}",
          place.offset(),
          place.partition(),
          e.toString());
      record
          .headers()
          .add("chunkwatch.reason", String.valueOf(e.getMessage()).getBytes(UTF_8))
          .add("chunkwatch.place", (place.partition() + "@" + place.offset()).getBytes(UTF_8));
      context.forward(record, topics.deadLetters());
      return;
    }
    outputs.forEach(this::publish);
  }

  /**
   * It lands behind all that is queued, so no time-out can overtake the close that would stop it.
   */
  private void appendTick(long now) {
    Tick tick = new Tick(Instant.ofEpochMilli(now), settings.given());
    send(
        MonitorTopology.TICKS,
        Key.clock(context.taskId().partition()),
        Codec.EVENTS.encode(new Envelope(tick)));
  }

  private void publish(Output output) {
    if (output instanceof Output.Fact fact) {
      send(topics.events(), fact.key(), Codec.EVENTS.encode(new Envelope(fact.body())));
    } else if (output instanceof Output.Work work) {
      send(topics.requests(), work.key(), Codec.REQUESTS.encode(new Request(work.body())));
    } else if (output instanceof Output.AlertChange change) {
      Alert alert = change.alert();
      send(topics.alerts(), alert.getId(), Codec.ALERTS.encode(alert));
      send(topics.alertsJson(), alert.getId(), AlertJson.format(alert).getBytes(UTF_8));
    } else if (output instanceof Output.FileChange change) {
      send(
          topics.files(),
          change.key(),
          change.state() == null ? null : Codec.FILES.encode(change.state()));
    } else if (output instanceof Output.JobChange change) {
      byte[] value = change.body() == null ? null : Codec.JOBS.encode(new JobRecord(change.body()));
      send(topics.jobs(), change.key(), value);
    }
  }

  private void send(String sink, Object key, byte @Nullable [] value) {
    context.forward(
        new Record<>(key.toString().getBytes(UTF_8), value, context.currentSystemTimeMs()), sink);
  }
}
