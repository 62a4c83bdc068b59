package dev.chunkwatch.cli.demo;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.kafka.TopicRecord;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** Knows of a scene only what Kafka says of its job. */
final class ScenarioResults implements AutoCloseable {
  private final KafkaCluster kafka;
  private final TopicReader reader;
  private final Map<String, Alert> alerts = new LinkedHashMap<>();
  private final Map<String, FileState> files = new LinkedHashMap<>();

  ScenarioResults(KafkaCluster kafka) {
    this.kafka = kafka;
    reader = new TopicReader(kafka);
    reader.handle(kafka.alerts(), id -> true, record -> keepLatest(record, alerts));
    reader.handle(kafka.files(), key -> true, record -> keepLatest(record, files));
  }

  /** Waits until all that the scenario expects has arrived, each alert with its verdict. */
  void await(DemoScenario scene, Instant deadline) {
    try {
      List<TopicPartition> partitions = new ArrayList<>(reader.partitions(kafka.alerts()));
      partitions.addAll(reader.partitions(kafka.files()));
      reader.assign(partitions);
      reader.readUntil(() -> isComplete(scene), deadline);
      reader.readToEnd();
    } catch (KafkaException e) {
      throw Connection.unreachable(kafka, e);
    }
  }

  /** Those above {@code info}. */
  List<Alert> alerts(DemoScenario scene) {
    return alerts.values().stream()
        .filter(alert -> scene.job().equals(alert.getJob()) && alert.getSeverity() != Severity.INFO)
        .toList();
  }

  List<FileState> intact(DemoScenario scene) {
    return files.values().stream()
        .filter(file -> scene.job().equals(file.getJob()) && file.getVerdict() != null)
        .filter(file -> file.getVerdict().getOutcome() == Outcome.INTACT)
        .toList();
  }

  /** How a scene differs from what it promises. */
  List<String> mismatches(DemoScenario scene) {
    List<String> raised = alerts(scene).stream().map(Alert::getKind).toList();
    List<String> complaints = new ArrayList<>();
    for (String kind : scene.alerts()) {
      if (!raised.contains(kind)) {
        complaints.add("no " + kind + " alert came");
      }
    }
    if (scene.alerts().isEmpty() && !raised.isEmpty()) {
      complaints.add("a healthy job raised " + String.join(" and ", raised));
    }
    if (intact(scene).size() < scene.intactTargets()) {
      complaints.add("not all of its targets were found intact");
    }
    return complaints;
  }

  @Override
  public void close() {
    reader.close();
  }

  private boolean isComplete(DemoScenario scene) {
    List<String> kindsWithVerdict =
        alerts(scene).stream()
            .filter(alert -> alert.getVerdict() != null)
            .map(Alert::getKind)
            .toList();
    return intact(scene).size() >= scene.intactTargets()
        && kindsWithVerdict.containsAll(scene.alerts());
  }

  private static <T> void keepLatest(TopicRecord<T> record, Map<String, T> latest) {
    latest.compute(record.key(), (key, earlier) -> record.value());
  }
}
