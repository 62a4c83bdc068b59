package dev.chunkwatch.journal;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Separates a job's own variables from those that it inherited from the job that submitted it.
 * job_variables.c does the same for {@code run}, and describes the variables.
 */
public final class JobVariables {
  private static final List<String> RUN_VARIABLES =
      List.of("CHUNKWATCH_RUN", "CHUNKWATCH_JOB", "CHUNKWATCH_CLUSTER", "CHUNKWATCH_EXECUTION");

  private JobVariables() {}

  /** Returns a copy without the variables that are empty or belong to another job. */
  public static Map<String, String> own(Map<String, String> environment) {
    Map<String, String> own = new HashMap<>(environment);
    own.values().removeIf(String::isEmpty);

    String origin = own.getOrDefault("CHUNKWATCH_ORIGIN", "");
    String runsAllocation = origin.contains("/") ? origin.substring(origin.indexOf('/') + 1) : "";
    if (!runsAllocation.isEmpty()
        && allocation(own).filter(id -> !id.equals(runsAllocation)).isPresent()) {
      RUN_VARIABLES.forEach(own::remove);
    }

    String array = own.get("SLURM_ARRAY_JOB_ID") + "/";
    String owner = own.getOrDefault("CHUNKWATCH_ARRAY", "");
    if (owner.startsWith(array) && !owner.equals(array + own.get("SLURM_JOB_ID"))) {
      own.keySet().removeIf(name -> name.startsWith("SLURM_ARRAY_"));
    }
    // A task's id is 12[3].server, or under old Torque 12-3.server.
    if (!own.getOrDefault("PBS_JOBID", "0[").matches("[0-9]+[\\[-].*")) {
      own.keySet().removeIf(name -> name.startsWith("PBS_ARRAY"));
    }
    return own;
  }

  /** The scheduler's id for the allocation that a process is in. */
  public static Optional<String> allocation(Map<String, String> variables) {
    return Stream.of("SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID")
        .filter(variables::containsKey)
        .map(variables::get)
        .findFirst();
  }
}
