package dev.chunkwatch.queries.status;

import dev.chunkwatch.avro.JobArray;
import dev.chunkwatch.schemas.TaskRanges;
import java.util.List;

/** Counts the tasks of a job's arrays that have not started. */
public final class MissingTasks {
  private MissingTasks() {}

  /**
   * The most that any one array lacks, since two submissions may lack the same tasks. Where an
   * array's indices are not known, a later submission may have made up for them.
   *
   * @param arrays oldest first
   */
  public static int in(List<JobArray> arrays) {
    return arrays.stream()
        .filter(
            array ->
                array.equals(arrays.get(arrays.size() - 1))
                    || TaskRanges.indices(array.getTasks()).findAny().isPresent())
        .mapToInt(array -> array.getTasks().getCount() - array.getStarted())
        .max()
        .orElse(0);
  }
}
