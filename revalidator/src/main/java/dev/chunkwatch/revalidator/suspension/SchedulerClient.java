package dev.chunkwatch.revalidator.suspension;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.avro.Suspension;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Asks Slurm or PBS about a job, where this host has their commands. */
public final class SchedulerClient {
  private static final int TIMEOUT_SECONDS = 5;

  /** Results are cached this long, since all nodes of a suspended job fall silent at once. */
  private static final long CACHE_NANOS = TimeUnit.SECONDS.toNanos(3);

  /** What Slurm says of a job some minutes after its end, and of one that it hides. */
  private static final String UNKNOWN_JOB = "Invalid job id";

  private static final Pattern SLURM_ID = Pattern.compile("[0-9]{1,10}");
  private static final Pattern PBS_ID = Pattern.compile("([0-9]+(?:\\[[0-9]+])?)\\.[\\w.-]+");
  private static final Pattern CLUSTER = Pattern.compile("\\w[\\w.-]*");

  private final Map<List<String>, CommandResult> cache = new HashMap<>();

  /** {@code text} is standard output and error together. A time-out is a failure with no text. */
  private record CommandResult(boolean succeeded, String text, long at) {}

  /**
   * Whether a job is suspended. Its id and Slurm cluster come from users, so they are validated.
   */
  public Suspension ask(String id, @Nullable String cluster) throws InterruptedException {
    Matcher pbs = PBS_ID.matcher(id);
    if (pbs.matches()) {
      return askPbs(id, pbs.group(1));
    }
    return cluster != null && CLUSTER.matcher(cluster).matches() && SLURM_ID.matcher(id).matches()
        ? askSlurm(id, cluster)
        : Suspension.UNKNOWN;
  }

  /** Whether no task of these arrays is left in Slurm's queue. Empty if Slurm cannot tell. */
  public Optional<Boolean> haveLeftTheQueue(List<String> arrays) throws InterruptedException {
    CommandResult tasks =
        run(
            List.of(
                "squeue",
                "--noheader",
                "--all",
                "--format=%i",
                "--jobs=" + String.join(",", arrays)));
    if (tasks.succeeded()) {
      return Optional.of(tasks.text().lines().noneMatch(line -> line.matches("[0-9].*")));
    }
    return tasks.text().contains(UNKNOWN_JOB) ? Optional.of(true) : Optional.empty();
  }

  /** Whether Slurm says that a job is no task of an array. */
  public boolean deniesArray(String id) throws InterruptedException {
    return run(List.of("squeue", "--noheader", "--format=%K", "--jobs=" + id))
        .text()
        .startsWith("N/A");
  }

  private Suspension askSlurm(String id, String cluster) throws InterruptedException {
    CommandResult config = run(List.of("scontrol", "show", "config"));
    if (!config.succeeded()) {
      return Suspension.UNKNOWN;
    }
    List<String> squeue =
        new ArrayList<>(
            List.of(
                "squeue", "--noheader", "--all", "--states=all", "--format=%A %T", "--jobs=" + id));
    boolean ours = cluster.equalsIgnoreCase(valueIn(config, "ClusterName"));
    if (!ours) {
      squeue.add("--clusters=" + cluster);
    }
    CommandResult jobs = run(squeue);
    // The id of an array's last task is also that of the array, so other tasks may be listed.
    List<String> own = jobs.text().lines().filter(line -> line.startsWith(id + " ")).toList();
    if (!own.isEmpty()) {
      return own.stream().anyMatch(line -> line.endsWith("SUSPENDED") || line.endsWith("STOPPED"))
          ? Suspension.SUSPENDED
          : Suspension.NOT_SUSPENDED;
    }
    boolean forgotten = jobs.succeeded() || jobs.text().contains(UNKNOWN_JOB);
    return forgotten && ours && !valueIn(config, "PrivateData").contains("jobs")
        ? Suspension.NOT_SUSPENDED
        : Suspension.UNKNOWN;
  }

  /**
   * Asks the default server by the job's number, since qstat would contact any that an id names.
   */
  private Suspension askPbs(String id, String number) throws InterruptedException {
    CommandResult job = run(List.of("qstat", "-f", number));
    String state = valueIn(job, "job_state");
    if (!job.text().contains(id)) {
      return Suspension.UNKNOWN;
    } else if (state.equals("S") || state.equals("U")) {
      return Suspension.SUSPENDED;
    }
    boolean over = job.text().contains("Unknown Job Id") || job.text().contains("has finished");
    return over || !state.isEmpty() ? Suspension.NOT_SUSPENDED : Suspension.UNKNOWN;
  }

  /** From a line {@code NAME = VALUE}; empty if there is none. */
  private static String valueIn(CommandResult answer, String name) {
    Matcher line = Pattern.compile("(?m)^\\s*" + name + " *= *(\\S+)").matcher(answer.text());
    return line.find() ? line.group(1) : "";
  }

  private synchronized CommandResult run(List<String> command) throws InterruptedException {
    cache.values().removeIf(answer -> System.nanoTime() - answer.at() > CACHE_NANOS);
    CommandResult answer = cache.get(command);
    if (answer == null) {
      answer = execute(command);
      cache.put(command, answer);
    }
    return answer;
  }

  private static CommandResult execute(List<String> command) throws InterruptedException {
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    // A user's SQUEUE_ variables could filter out the job.
    builder.environment().keySet().removeIf(name -> name.startsWith("SQUEUE_"));
    try {
      Process process = builder.start();
      try {
        FutureTask<byte[]> output = new FutureTask<>(process.getInputStream()::readAllBytes);
        new Thread(output, command.get(0)).start();
        String text = new String(output.get(TIMEOUT_SECONDS, TimeUnit.SECONDS), UTF_8);
        boolean succeeded = process.waitFor(1, TimeUnit.SECONDS) && process.exitValue() == 0;
        return new CommandResult(succeeded, text, System.nanoTime());
      } finally {
        process.destroyForcibly();
      }
    } catch (IOException | ExecutionException | TimeoutException e) {
      return new CommandResult(false, "", System.nanoTime());
    }
  }
}
