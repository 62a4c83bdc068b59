package dev.chunkwatch.cli.demo;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.schemas.AlertJson;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** Reads the alerts and verdicts of the demo's jobs from Kafka. */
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
  void await(DemoScenario scenario, Instant deadline) {
    try {
      List<TopicPartition> partitions = new ArrayList<>(reader.partitions(kafka.alerts()));
      partitions.addAll(reader.partitions(kafka.files()));
      reader.assign(partitions);
      reader.readUntil(() -> isComplete(scenario), deadline);
      reader.readToEnd();
    } catch (KafkaException e) {
      throw Connection.unreachable(kafka, e);
    }
  }

  /** The scenario's alerts that are more severe than {@code info}. */
  List<Alert> alerts(DemoScenario scenario) {
    return alerts.values().stream()
        .filter(
            alert -> scenario.job().equals(alert.getJob()) && alert.getSeverity() != Severity.INFO)
        .toList();
  }

  List<FileState> intact(DemoScenario scenario) {
    return files.values().stream()
        .filter(file -> scenario.job().equals(file.getJob()) && file.getVerdict() != null)
        .filter(file -> file.getVerdict().getOutcome() == Outcome.INTACT)
        .toList();
  }

  /** A phrase for each way in which the results differ from the expected ones. */
  List<String> mismatches(DemoScenario scenario) {
    List<String> raised = alerts(scenario).stream().map(Alert::getKind).toList();
    List<String> mismatches = new ArrayList<>();
    for (String kind : scenario.alerts()) {
      if (!raised.contains(kind)) {
        mismatches.add("no " + kind + " alert came");
      }
    }
    if (scenario.alerts().isEmpty() && !raised.isEmpty()) {
      mismatches.add("a healthy job raised " + String.join(" and ", raised));
    }
    if (intact(scenario).size() < scenario.intactTargets()) {
      mismatches.add("not all of its targets were found intact");
    }
    if (lacksRestore(scenario)) {
      mismatches.add("its file was not restored");
    }
    return mismatches;
  }

  @Override
  public void close() {
    reader.close();
  }

  private boolean isComplete(DemoScenario scenario) {
    List<String> kindsWithVerdict =
        alerts(scenario).stream()
            .filter(alert -> alert.getVerdict() != null)
            .map(Alert::getKind)
            .toList();
    return intact(scenario).size() >= scenario.intactTargets()
        && kindsWithVerdict.containsAll(scenario.alerts())
        && !lacksRestore(scenario);
  }

  private boolean lacksRestore(DemoScenario scenario) {
    return scenario.restores()
        && alerts(scenario).stream().noneMatch(it -> AlertJson.evidence(it).has("restored_to"));
  }

  private static <T> void keepLatest(TopicRecord<T> record, Map<String, T> latest) {
    latest.compute(record.key(), (key, earlier) -> record.value());
  }
}
