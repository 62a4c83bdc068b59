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
 * A recorder's word, in the name of an empty file, that it could not write; see {@link Recording}.
 *
 * @param record the id in the record's name
 * @param status the run's wait status, if the recorder has given it up
 * @param user whose it is
 * @param fresh whether the recorder has touched it of late, and so lives
 */
record GapMarker(
    String record,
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

  /** Empty for any other file, and for a mark that has just been taken back. */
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

  /** Tells the job, of which the log may have nothing else. */
  OutgoingRecord report() {
    String cause = "the record's folder was " + why;
    return tell(
        job,
        run,
        new NodeIdentity(record, "", user, "", 0),
        status != null
            ? new Drop(1L, cause)
            : new Unwatched(
                cause,
                "Make the folder writable before the job ends, and its events will follow."));
  }

  /** Tells a job of a gap for which no writer can speak. */
  static OutgoingRecord tell(JobId job, String run, NodeIdentity node, Object gap) {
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
