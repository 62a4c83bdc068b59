package dev.chunkwatch.schemas;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.TaskRange;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An id as a scheduler shows it: 12345 for a job or an array, 12345_7 and 12345_[2-5%2] for tasks
 * in Slurm, 12345[7] in LSF and 12345[7].server in PBS. A step such as 12345.0 stands for its job.
 */
public final class SchedulerId {
  private static final Pattern ID =
      Pattern.compile(
          "(?<number>[0-9]+)(?:_(?<task>[0-9]+)|_?\\[(?<tasks>[-0-9,:]*)(?:%[0-9]+)?])?"
              + "(?:\\.(?:[0-9]+|batch|extern|(?<server>.+)))?");
  private static final Pattern TASKS =
      Pattern.compile("([0-9]{1,9})(?:-([0-9]{1,9})(?::([1-9][0-9]{0,8}))?)?");

  private record Span(int first, int last, int step) {
    boolean contains(int task) {
      return task >= first && task <= last && (task - first) % step == 0;
    }

    boolean overlaps(TaskRange range) {
      return first <= range.getLast() && last >= range.getFirst();
    }
  }

  private final String number;
  private final String server;

  /** Empty for a whole job or array. */
  private final List<Span> tasks;

  private SchedulerId(String number, String server, List<Span> tasks) {
    this.number = number;
    this.server = server;
    this.tasks = tasks;
  }

  /** Empty if no scheduler writes an id like this. */
  public static Optional<SchedulerId> parse(@Nullable String text) {
    Matcher id = ID.matcher(Objects.toString(text, ""));
    if (!id.matches()) {
      return Optional.empty();
    }
    String list = Objects.toString(id.group("task"), Objects.toString(id.group("tasks"), ""));
    List<Span> tasks = new ArrayList<>();
    for (String part : list.isEmpty() ? new String[0] : list.split(",", -1)) {
      Matcher span = TASKS.matcher(part);
      if (!span.matches()) {
        return Optional.empty();
      }
      tasks.add(
          new Span(
              Integer.parseInt(span.group(1)),
              Integer.parseInt(Objects.toString(span.group(2), span.group(1))),
              Integer.parseInt(Objects.toString(span.group(3), "1"))));
    }
    return Optional.of(
        new SchedulerId(id.group("number"), Objects.toString(id.group("server"), ""), tasks));
  }

  /** Without its tasks and server. In Slurm and LSF this is the job's name, unless it has one. */
  public String number() {
    return number;
  }

  /**
   * Whether it is the id of one of the job's submissions, of tasks in one, or of its latest run.
   */
  public boolean names(JobState job) {
    if (tasks.isEmpty() && hasNumberOf(job.getSchedulerJob())) {
      return true;
    }
    return job.getSubmissions().stream().anyMatch(this::hasNumberOf)
        && job.getArrays().stream()
            .filter(array -> !tasks.isEmpty() && hasNumberOf(array.getSubmission()))
            .allMatch(array -> tasks.stream().anyMatch(span -> span.overlaps(array.getTasks())));
  }

  /** Whether the alert is about this submission, or about one of these tasks. */
  public boolean names(Alert alert) {
    if (tasks.isEmpty()) {
      return hasNumberOf(alert.getSchedulerJob()) || hasNumberOf(alert.getSubmission());
    }
    String task = Objects.toString(alert.getTask(), "");
    return hasNumberOf(alert.getSubmission())
        && task.matches("[0-9]{1,9}")
        && tasks.stream().anyMatch(span -> span.contains(Integer.parseInt(task)));
  }

  /** Users leave out PBS's server, or its domain. A slash begins the id of one execution. */
  private boolean hasNumberOf(@Nullable String stored) {
    return parse(stored == null ? null : stored.replaceFirst("/.*", ""))
        .filter(other -> other.number.equals(number))
        .filter(other -> server.isEmpty() || (other.server + ".").startsWith(server + "."))
        .isPresent();
  }
}
