package dev.chunkwatch.cli.doctor;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Settled;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.SchemaRegistry;
import dev.chunkwatch.kafka.setup.TopicSurvey;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.schemas.Units;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.AuthorizationException;

/** Checks what a node needs from Kafka, as far as its account is allowed to. */
final class KafkaChecks {
  private static final Duration TOLERATED_SKEW = Duration.ofSeconds(5);

  private final KafkaCluster kafka;
  private final Admin admin;
  private final Settings settings;
  private boolean hasLog;

  KafkaChecks(KafkaCluster kafka, Admin admin, Settings settings) {
    this.kafka = kafka;
    this.admin = admin;
    this.settings = settings;
  }

  Diagnosis broker() throws ExecutionException, InterruptedException {
    int brokers = admin.describeCluster().nodes().get().size();
    return Diagnosis.ok("%s answers, for %s".formatted(kafka, Units.count(brokers, "broker")));
  }

  Diagnosis topics() throws ExecutionException, InterruptedException {
    TopicSurvey survey = new TopicSurvey(admin, kafka.topics(), settings);
    String log = kafka.topics().events();
    hasLog = !survey.missing().contains(log) && !survey.hidden().contains(log);
    List<String> faults = new ArrayList<>(survey.faults());
    if (!survey.missing().isEmpty()) {
      faults.add("there is no " + String.join(", ", survey.missing()) + "; run chunkwatch topics");
    }
    if (survey.found().isEmpty() && faults.isEmpty()) {
      faults.add("this account may see no topic of ours; check topics.prefix and its ACLs");
    }
    if (!faults.isEmpty()) {
      return Diagnosis.failed(String.join(". ", faults));
    }
    String seen = "found " + Units.count(survey.found().size(), "topic");
    if (!survey.hidden().isEmpty()) {
      return Diagnosis.unchecked(
          "%s, and this account may not see the other %d".formatted(seen, survey.hidden().size()));
    }
    return survey.warnings().isEmpty()
        ? Diagnosis.ok(seen + ", all as they should be")
        : Diagnosis.warning(String.join("; ", survey.warnings()));
  }

  Diagnosis registry() {
    if (!kafka.hasRegistry()) {
      return Diagnosis.ok("none is set, so values are single-object Avro");
    }
    try {
      kafka.events().register();
      return Diagnosis.ok("it knows the schema of " + kafka.events());
    } catch (SchemaRegistry.Unavailable e) {
      return Diagnosis.failed(e.getMessage() + "; see schema.registry.* in the Kafka client file");
    }
  }

  /**
   * Compares this node's clock with the broker's timestamp on a record that the monitor ignores.
   */
  Diagnosis clock() throws ExecutionException, InterruptedException {
    if (!hasLog) {
      return Diagnosis.unchecked("that takes " + kafka.events());
    }
    byte[] value = kafka.events().encode(new Envelope(new Settled("doctor")));
    var record =
        new ProducerRecord<>(kafka.events().name(), null, 0L, Key.node("doctor").toString(), value);
    try (var producer = kafka.producer(Map.of())) {
      // Send twice, so that the time to connect is not measured.
      producer.send(record).get();
      Instant before = Instant.now();
      long stamp = producer.send(record).get().timestamp();
      if (stamp == 0) {
        return Diagnosis.failed(kafka.events() + " needs message.timestamp.type=LogAppendTime");
      }
      return compare(before, Instant.ofEpochMilli(stamp), Instant.now());
    } catch (ExecutionException e) {
      if (e.getCause() instanceof AuthorizationException) {
        return Diagnosis.failed(
            "this account may not write " + kafka.events() + ", as an agent must; see its ACLs");
      }
      throw e;
    }
  }

  Diagnosis servers() throws ExecutionException, InterruptedException {
    try {
      int monitors = KafkaCluster.members(admin, kafka.topics().monitorGroup());
      int revalidators = KafkaCluster.members(admin, kafka.topics().revalidatorGroup());
      if (monitors == 0) {
        return Diagnosis.failed("no monitor runs, so no alert can fire; start chunkwatch monitor");
      }
      if (revalidators == 0) {
        return Diagnosis.failed("no revalidator runs; start chunkwatch revalidator");
      }
      return Diagnosis.ok(
          Units.count(monitors, "monitor") + " and " + Units.count(revalidators, "revalidator"));
    } catch (ExecutionException e) {
      if (e.getCause() instanceof AuthorizationException) {
        return Diagnosis.unchecked("this account may not see whether monitors run");
      }
      throw e;
    }
  }

  private static Diagnosis compare(Instant before, Instant broker, Instant after) {
    boolean ahead = broker.isBefore(before.minus(TOLERATED_SKEW));
    if (!ahead && !broker.isAfter(after.plus(TOLERATED_SKEW))) {
      return Diagnosis.ok("the broker takes events, and its clock is within 5 s of this node's");
    }
    return Diagnosis.warning(
        ("this node is %s %s the broker; no rule depends on that, but the times in reports do, so"
                + " check its time service")
            .formatted(
                Units.duration(Duration.between(broker, after).abs()),
                ahead ? "ahead of" : "behind"));
  }
}
