package dev.chunkwatch.agent.translate;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.TaskRange;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.journal.JobVariables;
import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.Spool;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Derives a writer's job, task and rank from the variables that its scheduler and launcher set. */
public final class WriterIdentity {
  /** Every record repeats these names, so longer ones are cut. */
  private static final int MAX_NAME_LENGTH = 200;

  private static final int MAX_ENVIRONMENT_LENGTH = 2048;

  private final Map<String, String> variables;

  private WriterIdentity(String environment) {
    variables = JobVariables.own(parse(environment));
  }

  private static Map<String, String> parse(String environment) {
    Map<String, String> variables = new HashMap<>();
    for (String line : environment.split("\n", -1)) {
      int equals = line.indexOf('=');
      if (equals > 0 && equals < line.length() - 1) {
        variables.put(line.substring(0, equals), name(line.substring(equals + 1)));
      }
    }
    return variables;
  }

  /** Returns the entry with its texts cut to length, and with only the variables that are used. */
  public static Entry.Started trimmed(Entry.Started started) {
    StringBuilder environment = new StringBuilder();
    Map<String, String> variables = parse(started.environment());
    for (String variable : Spool.VARIABLES) {
      String value = variables.get(variable);
      if (value != null && environment.length() < MAX_ENVIRONMENT_LENGTH) {
        environment.append(variable).append('=').append(value).append('\n');
      }
    }
    return new Entry.Started(
        started.pid(),
        started.startTicks(),
        started.wallNanos(),
        started.pidNamespace(),
        name(started.host()),
        name(started.bootId()),
        name(started.program()),
        environment.toString());
  }

  public static Writer of(
      JournalName journal, Entry.Started started, long time, NodeIdentity node) {
    WriterIdentity identity = new WriterIdentity(started.environment());
    String schedulerJob = JobVariables.allocation(identity.variables).orElse(null);
    return new Writer(
        journal.toString(),
        node.id(),
        started.host(),
        started.bootId(),
        started.pid(),
        node.user(),
        started.program(),
        identity.job(started),
        journal.run(),
        schedulerJob,
        identity.task(),
        identity.attempt(),
        identity.rank(),
        identity.number("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_NTASKS"),
        started.wallNanos() - time,
        identity.submission(journal.run()),
        identity.first("CHUNKWATCH_CLUSTER"),
        started.pidNamespace() == node.pidNamespace() ? node.pidNamespace() : 0,
        schedulerJob != null && node.servesAPart());
  }

  /** The range of the job array that the writer belongs to, or null if its scheduler gives none. */
  static @Nullable TaskRange tasks(Entry.@Nullable Started started) {
    WriterIdentity identity = new WriterIdentity(started == null ? "" : started.environment());
    Integer count = identity.number("SLURM_ARRAY_TASK_COUNT");
    Integer first = identity.number("SLURM_ARRAY_TASK_MIN");
    Integer last = identity.number("SLURM_ARRAY_TASK_MAX");
    int step = Objects.requireNonNullElse(identity.number("SLURM_ARRAY_TASK_STEP"), 1);
    return count == null || first == null || last == null
        ? null
        : new TaskRange(count, first, last, Math.max(1, step));
  }

  /** Whether an alert is about the same attempt at the same task as a run with these variables. */
  public static Predicate<Alert> sameAttempt(Map<String, String> variables, String run) {
    StringBuilder environment = new StringBuilder();
    Spool.VARIABLES.forEach(
        name -> environment.append(name + "=" + variables.getOrDefault(name, "") + "\n"));
    WriterIdentity own = new WriterIdentity(environment.toString());
    return alert ->
        own.submission(run).equals(alert.getSubmission())
            && own.attempt() == alert.getSchedulerAttempt()
            && Objects.equals(own.task(), alert.getTask());
  }

  /**
   * Describes a writer whose journal has no first entry, by copying its run's writer if that is
   * known.
   */
  public static Writer placeholder(JournalName journal, @Nullable Writer run, NodeIdentity node) {
    Writer.Builder writer =
        run != null
            ? Writer.newBuilder(run)
            : Writer.newBuilder()
                .setNode(node.id())
                .setHost(node.host())
                .setBootId(node.bootId())
                .setUser(node.user())
                .setJob("run-" + journal.run())
                .setRun(journal.run());
    return writer.setId(journal.toString()).setPid(journal.pid()).setProgram("").build();
  }

  /**
   * The job's name, by the same rules that {@code run} uses. Only a JVM writer can be outside a
   * run.
   */
  private String job(Entry.Started started) {
    String named = first("CHUNKWATCH_JOB", "SLURM_ARRAY_JOB_ID", "SLURM_JOB_ID");
    String pbs = first("PBS_JOBID");
    if (named == null && pbs != null) {
      return pbs.replaceFirst("\\[\\d*]", "");
    }
    named = named == null ? first("LSB_JOBID") : named;
    return named == null ? started.host() + "-" + started.pid() : named;
  }

  /**
   * Identifies the submission. It is empty for tasks and ranks that no scheduler or launcher gives
   * an id, since those cannot be told from an earlier set.
   */
  private String submission(String run) {
    String id =
        first("SLURM_ARRAY_JOB_ID", "SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "PMIX_NAMESPACE");
    if (id != null) {
      String execution = first("CHUNKWATCH_EXECUTION");
      return id.replaceFirst("\\[\\d*]", "") + (execution == null ? "" : "/" + execution);
    }
    return task() == null && rank() == null ? run : "";
  }

  private int attempt() {
    return 1 + Objects.requireNonNullElse(number("SLURM_RESTART_COUNT"), 0);
  }

  /** SLURM_PROCID comes last: under srun, mpirun's daemons pass their own on to every rank. */
  private @Nullable Integer rank() {
    return number("OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PALS_RANKID", "SLURM_PROCID");
  }

  private static String name(String text) {
    return text.substring(0, Math.min(text.length(), MAX_NAME_LENGTH)).replace('\0', ' ');
  }

  private @Nullable String task() {
    String task = first("SLURM_ARRAY_TASK_ID", "PBS_ARRAY_INDEX", "PBS_ARRAYID");
    String lsf = first("LSB_JOBINDEX");
    // LSF gives index 0 to a job that is no array.
    return task != null || "0".equals(lsf) ? task : lsf;
  }

  private @Nullable Integer number(String... names) {
    String text = first(names);
    return text != null && text.matches("[0-9]{1,9}") ? Integer.valueOf(text) : null;
  }

  private @Nullable String first(String... names) {
    for (String name : names) {
      if (variables.containsKey(name)) {
        return variables.get(name);
      }
    }
    return null;
  }
}
