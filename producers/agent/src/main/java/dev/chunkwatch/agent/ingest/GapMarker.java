package dev.chunkwatch.agent.ingest;

import dev.chunkwatch.agent.translate.EntryTranslator;
import dev.chunkwatch.agent.translate.NodeIdentity;
import dev.chunkwatch.agent.translate.OutgoingRecord;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.Unwatched;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterStart;
import dev.chunkwatch.journal.Recording;
import dev.chunkwatch.schemas.JobId;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * An empty file whose name says that a recorder could not write; see {@link Recording}.
 *
 * @param recordingId the id in the recording's file name
 * @param status the run's wait status, if the recorder has discarded the run's events
 * @param user the file's owner
 * @param fresh whether it was touched recently, which shows that the recorder is alive
 */
record GapMarker(
    String recordingId,
    String run,
    String why,
    @Nullable Integer status,
    JobId job,
    String user,
    boolean fresh) {
  private static final Duration FRESH = Duration.ofMinutes(1);

  private static final Pattern NAME =
      Pattern.compile(
          "(\\w{8})\\+(\\w{1,32})\\+(\\w+)\\+(%s|\\d{1,5})\\+(.+)%s"
              .formatted(Recording.STILL_RUNNING, Pattern.quote(Recording.MARK_SUFFIX)));

  /** Returns empty for any other file, and for a marker that has just been deleted. */
  static Optional<GapMarker> read(Path file) throws IOException {
    Matcher parts = NAME.matcher(file.getFileName().toString());
    if (!parts.matches()) {
      return Optional.empty();
    }
    try {
      String user = Files.getOwner(file).getName();
      return Optional.of(
          new GapMarker(
              parts.group(1),
              parts.group(2),
              parts.group(3),
              parts.group(4).equals(Recording.STILL_RUNNING)
                  ? null
                  : Integer.valueOf(parts.group(4)),
              jobOf(parts.group(5), user),
              user,
              Files.getLastModifiedTime(file).toInstant().plus(FRESH).isAfter(Instant.now())));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
  }

  private static JobId jobOf(String escaped, String user) {
    String[] parts = escaped.split("%00", 2);
    String name = unescape(parts[parts.length - 1]);
    return new JobId(name, user, parts.length == 2 ? unescape(parts[0]) : JobId.UNKNOWN_CLUSTER);
  }

  private static String unescape(String text) {
    return text.replace("%2F", "/").replace("%25", "%");
  }

  /** The record that reports this gap. It may be the job's only record. */
  OutgoingRecord report() {
    String cause = "the record's folder was " + why;
    return gapRecord(
        job,
        run,
        new NodeIdentity(recordingId, "", user, "", 0),
        status != null
            ? new Drop(1L, cause)
            : new Unwatched(
                cause,
                "Make the folder writable before the job ends, and its events will follow."));
  }

  /** A record that reports a gap to a job, under a placeholder for the unknown writer. */
  static OutgoingRecord gapRecord(JobId job, String run, NodeIdentity node, Object gap) {
    Writer writer =
        Writer.newBuilder()
            .setId(run + "-" + node.id())
            .setNode(node.id())
            .setHost(node.host())
            .setBootId(node.bootId())
            .setPid(0)
            .setUser(node.user())
            .setProgram("")
            .setJob(job.name())
            .setCluster(job.isBare() ? null : job.cluster())
            .setRun(run)
            .build();
    List<Event> events =
        List.of(
            new Event(EntryTranslator.OBSERVED, 0L, new WriterStart()),
            new Event(EntryTranslator.OBSERVED, 0L, gap));
    return new OutgoingRecord(JobId.of(writer).key(), new Batch(writer, -1L, events, 0L, null));
  }
}
