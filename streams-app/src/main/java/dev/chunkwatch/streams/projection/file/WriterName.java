package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** As much of a writer as is needed to name it in an alert. {@code job} is the job's id. */
public record WriterName(
    String id, String job, String host, int pid, @Nullable Integer rank, @Nullable String task) {
  public static WriterName of(Writer writer) {
    return new WriterName(
        writer.getId(),
        JobId.text(writer),
        writer.getHost(),
        writer.getPid(),
        writer.getRank(),
        writer.getTask());
  }

  public static List<Map<String, Object>> evidence(Collection<WriterName> writers) {
    return writers.stream().map(WriterName::evidence).toList();
  }

  public Map<String, Object> evidence() {
    Map<String, Object> facts = new LinkedHashMap<>();
    facts.put("job", JobId.parse(job).name());
    facts.put("user", JobId.parse(job).isBare() ? null : JobId.parse(job).user());
    facts.put("host", host);
    facts.put("pid", pid);
    facts.put("rank", rank);
    facts.put("task", task);
    return facts;
  }

  @Override
  public String toString() {
    return (task == null ? "" : "task " + task + ", ")
        + (rank == null ? "" : "rank " + rank + ", ")
        + "pid %d on %s".formatted(pid, host);
  }
}
