package dev.chunkwatch.streams.projection.job;

import dev.chunkwatch.avro.JobArray;
import dev.chunkwatch.avro.TaskRange;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.TaskRanges;
import java.util.Objects;

/** One submission of an array whose size is known, and how many of its tasks have started. */
public final class TaskArray {
  private String submission = "";
  private int count;
  private int first;
  private int last;
  private int step;
  private long since;
  private int started;
  private boolean over;

  static TaskArray of(String submission, TaskRange range, long since) {
    TaskArray array = new TaskArray();
    array.submission = submission;
    array.count = range.getCount();
    array.first = range.getFirst();
    array.last = range.getLast();
    array.step = Math.max(1, range.getStep());
    array.since = since;
    return array;
  }

  boolean isOf(Writer run) {
    return submission.equals(run.getSubmission());
  }

  /**
   * Counts a task's first run in a submission. A run of a later submission counts for a task that
   * never ran in this one.
   *
   * @param lastStarted the offset at which the task last began in another
   */
  void count(Writer run, long lastStarted) {
    over &= !isOf(run);
    if (TaskRanges.isEven(range()) ? lastStarted < since && spans(run) : isOf(run)) {
      started = Math.min(count, started + 1);
    }
  }

  /** The tasks that have not started never will. */
  void end() {
    over = true;
  }

  int toCome() {
    return over ? 0 : count - started;
  }

  JobArray toRecord() {
    return new JobArray(submission, range(), since, started, over);
  }

  private TaskRange range() {
    return new TaskRange(count, first, last, step);
  }

  private boolean spans(Writer run) {
    String task = Objects.requireNonNullElse(run.getTask(), "");
    int index = task.matches("[0-9]{1,9}") ? Integer.parseInt(task) : -1;
    return index >= first && index <= last && (index - first) % step == 0;
  }
}
