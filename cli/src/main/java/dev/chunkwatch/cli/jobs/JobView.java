package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.JobArray;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.JobTarget;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.kafka.TopicView;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the monitor has published about one job. */
final class JobView implements AutoCloseable {
  private final Connection kafka;
  private final String name;
  private final TopicView<JobRecord> records;
  private final Set<String> settled = new HashSet<>();

  JobView(Connection kafka, String name) {
    this.kafka = kafka;
    this.name = name;
    records =
        new TopicView<>(
            kafka.destination(),
            kafka.destination().jobs(),
            key -> Topics.jobOf(key).equals(name),
            name);
    records.catchUp();
    records.onEach(
        record -> {
          if (record.getBody() instanceof JobState state && state.getSettled() != null) {
            settled.add(state.getSettled());
          }
        });
  }

  /** Empty if no job has had this name. */
  Optional<JobState> state() {
    return Optional.ofNullable(records.latest().get(name))
        .map(record -> (JobState) record.getBody())
        .filter(state -> state.getFirstOffset() >= 0);
  }

  int activeRuns() {
    return state().map(JobState::getActiveRuns).orElse(0);
  }

  int tasksToCome() {
    return state().map(JobState::getTasksToCome).orElse(0);
  }

  List<JobArray> arrays() {
    return state().map(JobState::getArrays).orElse(List.of());
  }

  /** Its records of one type. */
  <T> List<T> all(Class<T> type) {
    return records.latest().values().stream()
        .map(JobRecord::getBody)
        .filter(type::isInstance)
        .map(type::cast)
        .toList();
  }

  /**
   * Tells the monitor that no more tasks will come, and waits until it has counted what they left.
   */
  boolean endArrays(Instant deadline) throws InterruptedException {
    Settle over = new Settle(UUID.randomUUID().toString(), name, null, false, true);
    kafka.append(Map.of(Key.job(name), over));
    return await(() -> settled.contains(over.getId()), deadline);
  }

  /**
   * Waits until all that the log holds of the job has led to its verdicts and alerts.
   *
   * @param run limits this to one run's targets
   * @param whole whether a sampled verdict is not enough
   * @return false if the deadline came first
   */
  boolean settle(@Nullable String run, boolean whole, Instant deadline)
      throws InterruptedException {
    String id = UUID.randomUUID().toString();
    kafka.append(Map.of(Key.job(name), new Settle(id, name, run, whole, false)));
    return await(() -> settled.contains(id), deadline);
  }

  boolean await(BooleanSupplier condition, Instant deadline) {
    return records.await(condition, deadline);
  }

  /** The states of the targets that the job has written so far, those that are gone included. */
  TopicView<FileState> openFiles() {
    Set<String> written = new HashSet<>();
    for (JobTarget target : all(JobTarget.class)) {
      if (target.getWritten()) {
        written.add(target.getTarget());
      }
    }
    var files =
        new TopicView<>(kafka.destination(), kafka.destination().files(), written::contains, null);
    files.catchUp();
    return files;
  }

  /** The targets that it wrote and left in place, by path. */
  List<FileState> targets() {
    try (TopicView<FileState> files = openFiles()) {
      List<FileState> present =
          files.latest().values().stream().filter(file -> !file.getRemoved()).toList();
      Set<Path> paths =
          present.stream().map(file -> Path.of(file.getPath())).collect(Collectors.toSet());
      return present.stream()
          .filter(file -> !isInside(Path.of(file.getPath()), paths))
          .sorted(Comparator.comparing(FileState::getPath))
          .toList();
    }
  }

  List<Alert> alerts() {
    try (TopicView<Alert> alerts =
        AlertsCommand.open(kafka, alert -> name.equals(alert.getJob()))) {
      return List.copyOf(alerts.latest().values());
    }
  }

  @Override
  public void close() {
    records.close();
  }

  /** An array that is written before its group's metadata looks like a store of its own. */
  private static boolean isInside(Path path, Set<Path> targets) {
    return Stream.iterate(path.getParent(), Objects::nonNull, Path::getParent)
        .anyMatch(targets::contains);
  }
}
