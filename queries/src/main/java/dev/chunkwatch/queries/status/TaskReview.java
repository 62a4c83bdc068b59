package dev.chunkwatch.queries.status;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.JobArray;
import dev.chunkwatch.avro.JobTarget;
import dev.chunkwatch.avro.JobTask;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.TaskState;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.TaskRanges;
import dev.chunkwatch.schemas.Units;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the tasks of an array that must be run again, each under the first reason that holds. */
public final class TaskReview {
  /** How the last line of {@link #describe} begins. */
  public static final String RESUBMIT = "To resubmit: --array=";

  private final Map<String, JobTask> tasks = new HashMap<>();

  /** By the path of a target in place: the one task that wrote it. */
  private final Map<String, String> authors = new HashMap<>();

  private final Map<String, NavigableSet<Integer>> byReason = new LinkedHashMap<>();
  private final NavigableSet<Integer> all = new TreeSet<>();
  private final List<String> doubts = new ArrayList<>();

  /** {@code standing} are the alerts that count. {@code counts} do only once the job is over. */
  TaskReview(JobView job, List<FileState> targets, List<Alert> standing, List<FileCount> counts) {
    job.all(JobTask.class).forEach(task -> tasks.put(task.getTask(), task));
    Set<String> present = targets.stream().map(FileState::getPath).collect(Collectors.toSet());
    for (JobTarget target : job.all(JobTarget.class)) {
      String path = Key.parse(target.getTarget()).path();
      if (target.getTask() != null && present.contains(path)) {
        authors.put(path, target.getTask());
      }
    }
    add("failed", tasksIn(TaskState.FAILED));
    add("went silent", tasksIn(TaskState.LOST));
    job.arrays().stream().filter(JobArray::getOver).forEach(this::addAbsent);
    add(
        "left bad output",
        targets.stream()
            .filter(file -> GateOutcome.of(file) == GateOutcome.FAILED)
            .map(file -> authors.get(file.getPath())));
    // An alert about missing files has the name of whichever task ended last.
    add(
        "raised a critical alert",
        standing.stream()
            .filter(
                alert -> alert.getSeverity() == Severity.CRITICAL && FileCount.in(alert).isEmpty())
            .map(Alert::getTask));
    counts.stream().filter(FileCount::isShort).forEach(this::addWithoutFiles);
  }

  /** As {@code sbatch --array} takes it, such as "3,7-9"; empty if there is none. */
  public String toResubmit() {
    return ranges(all);
  }

  /** A sentence for each reason, and then the list. */
  public List<String> describe() {
    List<String> lines = new ArrayList<>();
    byReason.forEach(
        (reason, indices) ->
            lines.add(
                "%s %s %s."
                    .formatted(indices.size() == 1 ? "Task" : "Tasks", ranges(indices), reason)));
    lines.addAll(doubts);
    if (!all.isEmpty()) {
      lines.add(RESUBMIT + toResubmit());
    }
    return lines;
  }

  /** What the list of tasks leaves out. */
  public List<String> doubts() {
    return doubts;
  }

  private Stream<String> tasksIn(TaskState state) {
    return tasks.values().stream().filter(task -> task.getState() == state).map(JobTask::getTask);
  }

  private void addAbsent(JobArray array) {
    int absent = array.getTasks().getCount() - array.getStarted();
    List<String> indices =
        TaskRanges.indices(array.getTasks()).mapToObj(Integer::toString).toList();
    if (absent > 0 && indices.isEmpty()) {
      doubts.add(
          "%s of array %s never ran. Its indices are not evenly spaced, so ask sacct which."
              .formatted(Units.count(absent, "task"), array.getSubmission()));
    }
    add("never ran", indices.stream().filter(index -> !ranSince(index, array.getSince())));
  }

  private boolean ranSince(String index, long offset) {
    JobTask task = tasks.get(index);
    return task != null && task.getSince() >= offset;
  }

  /** Where fewer files are expected than there are tasks, a task need not have one among them. */
  private void addWithoutFiles(FileCount count) {
    Predicate<String> owed = count.expected() >= tasks.size() ? count.includes() : path -> true;
    Set<String> writers = new HashSet<>();
    authors.keySet().stream().filter(owed).forEach(path -> writers.add(authors.get(path)));
    // Files that no one task is known to have written, such as text or a common store, tell
    // nothing.
    if (!writers.isEmpty() || (count.found() == 0 && count.expected() >= tasks.size())) {
      add("left none of the files", tasks.keySet().stream().filter(it -> !writers.contains(it)));
    }
  }

  private void add(String reason, Stream<@Nullable String> indices) {
    indices.forEach(
        index -> {
          if (index != null && index.matches("[0-9]{1,9}") && !isRunning(index)) {
            Integer number = Integer.valueOf(index);
            if (all.add(number)) {
              byReason.computeIfAbsent(reason, unused -> new TreeSet<>()).add(number);
            }
          }
        });
  }

  private boolean isRunning(String index) {
    JobTask task = tasks.get(index);
    return task != null && task.getState() == TaskState.RUNNING;
  }

  private static String ranges(NavigableSet<Integer> indices) {
    List<String> ranges = new ArrayList<>();
    for (int first : indices) {
      if (!indices.contains(first - 1)) {
        int last = first;
        while (indices.contains(last + 1)) {
          last++;
        }
        ranges.add(first == last ? Integer.toString(first) : first + "-" + last);
      }
    }
    return String.join(",", ranges);
  }
}
