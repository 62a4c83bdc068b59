package dev.chunkwatch.queries.listing;

import dev.chunkwatch.avro.JobArray;
import dev.chunkwatch.avro.JobState;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The ids under which the scheduler knows a job. */
record SchedulerIds(JobState job) {
  /** A task of an array: 12345_7 in Slurm, 12345[7] in LSF and 12345[7].server in PBS. */
  private static final Pattern TASK =
      Pattern.compile("([0-9]+)(?:_([0-9]{1,9})|\\[([0-9]{0,9})])(\\..*)?");

  /** Those of its latest submissions, oldest first. */
  List<String> submissions() {
    return job.getSubmissions();
  }

  /** Whether an id is that of a submission, of a task in one, or of its latest run. */
  boolean contains(String id) {
    if (id.equals(job.getSchedulerJob()) || hasSubmission(id)) {
      return true;
    }
    Matcher task = TASK.matcher(id);
    return task.matches()
        && hasSubmission(task.group(1))
        && job.getArrays().stream()
            .filter(array -> array.getSubmission().equals(task.group(1)))
            .allMatch(array -> task.group(2) == null || spans(array, task.group(2)));
  }

  /** PBS appends its server's name, which users leave out. */
  private boolean hasSubmission(String id) {
    return submissions().stream().anyMatch(own -> own.equals(id) || own.startsWith(id + "."));
  }

  private static boolean spans(JobArray array, String task) {
    int index = Integer.parseInt(task);
    return index >= array.getTasks().getFirst() && index <= array.getTasks().getLast();
  }
}
