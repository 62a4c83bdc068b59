package dev.chunkwatch.cli.demo;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.cli.kafka.TopicView;
import dev.chunkwatch.kafka.KafkaCluster;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/** Knows of a scene only what Kafka says of its job. */
final class ScenarioResults implements AutoCloseable {
  private final TopicView<Alert> alerts;
  private final TopicView<FileState> files;

  ScenarioResults(KafkaCluster kafka) {
    alerts = new TopicView<>(kafka, kafka.alerts(), id -> true, null);
    files = new TopicView<>(kafka, kafka.files(), key -> true, null);
  }

  /** Waits until all that a scene promises has come, each alert with its verdict. */
  void await(DemoScenario scene, Instant deadline) {
    files.await(() -> intact(scene).size() >= scene.intactTargets(), deadline);
    alerts.await(
        () ->
            scene.alerts().stream()
                .allMatch(
                    kind ->
                        alerts(scene).stream()
                            .anyMatch(
                                one -> one.getKind().equals(kind) && one.getVerdict() != null)),
        deadline);
    alerts.catchUp();
    files.catchUp();
  }

  /** Those above {@code info}. */
  List<Alert> alerts(DemoScenario scene) {
    return alerts.latest().values().stream()
        .filter(alert -> scene.job().equals(alert.getJob()) && alert.getSeverity() != Severity.INFO)
        .toList();
  }

  List<FileState> intact(DemoScenario scene) {
    return files.latest().values().stream()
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
    alerts.close();
    files.close();
  }
}
