package dev.chunkwatch.streams.replay.story;

import dev.chunkwatch.avro.Writer;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one writer did from its start to its end. A process that touched no target has no lane,
 * unless it is the only one of its MPI rank.
 *
 * @param writer its host, pid, rank, task, program and job
 * @param name such as "rank 3, pid 4711 on node7"
 * @param end null while it runs; for a silent node, when the writer was last heard of
 * @param ending how it ended, as words that follow "The writer"
 * @param bytesWritten the bytes that reached its files
 * @param writing when it wrote; close spans are merged
 * @param marks an even sample, oldest first
 * @param stuck a call on a file that it entered and has not returned from
 * @param lastCall its latest MPI or HDF5 call while it had a file open with other ranks
 */
public record WriterLane(
    Writer writer,
    String name,
    Instant start,
    @Nullable Instant end,
    Fate fate,
    String ending,
    long bytesWritten,
    List<Span> writing,
    Excerpt<Mark> marks,
    @Nullable Call stuck,
    @Nullable String lastCall) {

  /** How a writer ended. */
  public enum Fate {
    RUNNING,
    FINISHED,
    FAILED,
    KILLED,
    SILENT,
    UNKNOWN
  }

  /** A period, which may have zero length. */
  public record Span(Instant start, Instant end) {}

  /** An OPEN, FLUSH, CLOSE or FAILURE on a target. */
  public record Mark(Instant at, TimelineEntry.Kind kind, String path) {}

  /** A collective call. {@code closing} is true if it is known to be a close. */
  public record Call(Instant since, String name, boolean closing, String path) {}
}
