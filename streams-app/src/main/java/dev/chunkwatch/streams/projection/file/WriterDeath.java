package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.Protection;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at writing a target that ended before the target was finished: by one writer, or by
 * ranks that opened it together.
 *
 * @param id the id of the first session
 * @param writer the first of the writers to die
 * @param ending completes "The writer ..."
 * @param facts what is known of the writer and its end
 * @param chunks what it was rewriting, in a store
 * @param openedNanos when it opened the target, by the monotonic clock of its host
 * @param netcdf whether the NetCDF library wrote this HDF5 file
 * @param protection what the guard did for the file; null if the job had no guard
 */
public record WriterDeath(
    String id,
    Writer writer,
    boolean collective,
    int writers,
    boolean nodeLost,
    String ending,
    Map<String, Object> facts,
    List<String> chunks,
    long openedNanos,
    boolean netcdf,
    @Nullable Protection protection) {
  private static final int MAX_CHUNKS = 20;

  public static WriterDeath of(WriteSession session, SessionEnding ending) {
    Map<String, Object> facts = WriterName.of(session.writer).evidence();
    facts.putAll(ending.evidence());
    return new WriterDeath(
        session.id,
        session.writer,
        session.collective,
        1,
        ending.nodeLost(),
        ending.phrase(),
        facts,
        session.openChunks().stream().limit(MAX_CHUNKS).toList(),
        session.openedNanos,
        session.netcdf,
        session.protection);
  }

  /** Whether the session is part of the same attempt. */
  public boolean includes(WriteSession session) {
    Writer other = session.writer;
    return id.equals(session.id)
        || (collective
            && session.collective
            && JobId.text(writer).equals(JobId.text(other))
            && !Objects.equals(writer.getRank(), other.getRank()));
  }

  public @Nullable Long residentBytes() {
    return facts.get(SessionEnding.RESIDENT_BYTES) instanceof Number bytes
        ? bytes.longValue()
        : null;
  }

  public boolean outOfMemory() {
    return Boolean.TRUE.equals(facts.get(SessionEnding.OUT_OF_MEMORY));
  }
}
