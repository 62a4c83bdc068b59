package dev.chunkwatch.cli.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.DataWrite;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Key;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Holds what the topics say against what the jobs really did. */
final class Audit implements AutoCloseable {
  private final KafkaCluster kafka;
  private final Tail<Alert> alerts;
  private final Tail<FileState> files;

  Audit(KafkaCluster kafka) {
    this.kafka = kafka;
    alerts = new Tail<>(kafka, kafka.alerts().name(), kafka.alerts()::decode);
    files = new Tail<>(kafka, kafka.files().name(), kafka.files()::decode);
  }

  List<Alert> alerts(SteadyJob job) {
    return alerts.latest().stream().filter(alert -> job.name.equals(alert.getJob())).toList();
  }

  List<String> firing(SteadyJob job) {
    return alerts(job).stream()
        .filter(alert -> alert.getState() == AlertState.FIRING)
        .map(Alert::getKind)
        .toList();
  }

  Optional<FileState> file(SteadyJob job) {
    return Optional.ofNullable(files.poll().get(key(job))).map(all -> all.get(all.size() - 1));
  }

  /** Whether the monitor has come to the right end on a job that has ended. */
  boolean isConcluded(SteadyJob job) {
    Outcome due = job.doomed ? Outcome.INCOMPLETE : Outcome.INTACT;
    return file(job).map(FileState::getVerdict).filter(v -> v.getOutcome() == due).isPresent()
        && firing(job).equals(job.doomed ? List.of("missing-close") : List.of())
        && (!job.doomed || alerts(job).stream().anyMatch(Audit::tellsOfTheKill));
  }

  /** Returns how many events the log holds, and how many of them it holds more than once. */
  String checkEvents(Collection<SteadyJob> jobs) {
    long distinct = 0;
    long all = 0;
    try (var log = new Tail<>(kafka, kafka.events().name(), kafka.events()::decode);
        var dead = new Tail<>(kafka, kafka.topics().deadLetters(), bytes -> bytes)) {
      assertThat(dead.all()).as("dead letters").isEmpty();
      Map<String, List<Envelope>> records = log.all();
      for (SteadyJob job : jobs) {
        Map<List<?>, Object> events = new HashMap<>();
        all += gather(records.get(key(job)), events, job);
        distinct += events.size();
        long handedOver = 0;
        long written = 0;
        for (Object event : events.values()) {
          handedOver += event instanceof DataWrite data ? data.getBytes() : 0;
          written += event instanceof RangeWrite range ? range.getLength() : 0;
        }
        assertThat(handedOver).as("bytes of %s in the log", job).isEqualTo(job.bytes());
        FileState file = file(job).orElseThrow();
        assertThat(file.getBytesWritten()).as("bytes of %s counted", job).isEqualTo(written);
        assertThat(file.getVerdict().getMatchedBytes())
            .as("bytes of %s that match a digest", job)
            .isEqualTo(job.bytes());
      }
    }
    return "%d events of files, and %d repeats".formatted(distinct, all - distinct);
  }

  /** Returns how many alerts there were. */
  int checkAlerts(Collection<SteadyJob> jobs) {
    Map<String, List<Alert>> changes = alerts.all();
    try (var json = new Tail<>(kafka, kafka.topics().alertsJson(), bytes -> bytes)) {
      json.all();
      changes.forEach(
          (id, states) -> {
            assertThat(states).doesNotHaveDuplicates();
            assertThat(json.poll().get(id)).hasSameSizeAs(states);
          });
    }
    int accounted = 0;
    for (SteadyJob job : jobs) {
      List<Alert> own = alerts(job);
      assertThat(isConcluded(job)).as("%s with %s", job, own).isTrue();
      long silences = firings(own, "agent-lost", changes);
      assertThat(silences)
          .as("silences of %s", job)
          .isBetween(0L + job.cuts, 0L + job.cuts + job.stops);
      // Each silence is taken for a death until the node is back. A real one then is that alert.
      assertThat(firings(own, "missing-close", changes))
          .as("deaths of %s", job)
          .isEqualTo(job.doomed ? Math.max(1, silences) : silences);
      assertThat(own).extracting(Alert::getKind).isSubsetOf("agent-lost", "missing-close");
      accounted += own.size();
    }
    assertThat(changes).as("alerts of no job").hasSize(accounted);
    return accounted;
  }

  @Override
  public void close() {
    alerts.close();
    files.close();
  }

  /** How often alerts of a kind have begun to fire. One that has resolved may do so again. */
  private static long firings(List<Alert> own, String kind, Map<String, List<Alert>> changes) {
    long count = 0;
    for (Alert alert : own) {
      AlertState before = AlertState.RESOLVED;
      for (Alert change : changes.get(alert.getId())) {
        boolean begins = before == AlertState.RESOLVED && change.getState() == AlertState.FIRING;
        count += begins && change.getKind().equals(kind) ? 1 : 0;
        before = change.getState();
      }
    }
    return count;
  }

  /** Each batch must follow on from an event that is there. Returns the count, with repeats. */
  private static long gather(List<Envelope> records, Map<List<?>, Object> events, SteadyJob job) {
    Set<Long> positions = new TreeSet<>(Set.of(-1L));
    Set<Long> followed = new TreeSet<>();
    long count = 0;
    for (Envelope record : records) {
      if (record.getBody() instanceof Batch batch) {
        followed.add(batch.getPrevious());
        for (Event event : batch.getEvents()) {
          if (event.getPosition() >= 0) {
            positions.add(event.getPosition());
            events.put(List.of(event.getPosition(), event.getBody()), event.getBody());
            count++;
          }
        }
      }
    }
    followed.removeAll(positions);
    assertThat(followed).as("gaps in %s", job).isEmpty();
    return count;
  }

  private static boolean tellsOfTheKill(Alert alert) {
    return AlertJson.evidence(alert).toString().contains("SIGKILL");
  }

  private static String key(SteadyJob job) {
    return Key.target(null, job.file().toString()).toString();
  }
}
