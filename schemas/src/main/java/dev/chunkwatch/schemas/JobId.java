package dev.chunkwatch.schemas;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Writer;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Identifies one job by its name, its user and its cluster, written with tabs between them. A job
 * that was stored with no cluster is <em>bare</em>, and its id is its name alone.
 *
 * @param user empty if bare
 * @param cluster {@link #NO_CLUSTER} outside any, and {@link #UNKNOWN_CLUSTER} if bare
 */
public record JobId(String name, String user, String cluster) {
  public static final String NO_CLUSTER = "-";
  public static final String UNKNOWN_CLUSTER = "?";

  /** Stands for a job of another user, whom the reader may not know. */
  public static final JobId WITHHELD = new JobId("?", "?", NO_CLUSTER);

  public JobId {
    if (cluster.equals(UNKNOWN_CLUSTER) && name.indexOf('\t') != name.lastIndexOf('\t')) {
      // Such a name would read as the id of any user's job.
      name = name.replace('\t', ' ');
    }
    user = cluster.equals(UNKNOWN_CLUSTER) ? "" : user.replace('\t', ' ');
    cluster = cluster.replace('\t', ' ');
  }

  public static JobId of(Writer writer) {
    return of(writer.getJob(), writer.getUser(), writer.getCluster());
  }

  public static Optional<JobId> of(Alert alert) {
    return Optional.ofNullable(alert.getJob())
        .map(name -> of(name, alert.getUser(), alert.getCluster()));
  }

  /** The job that wrote it last. */
  public static Optional<JobId> of(FileState file) {
    return Optional.ofNullable(file.getJobId() == null ? file.getJob() : file.getJobId())
        .map(JobId::parse);
  }

  private static JobId of(String name, @Nullable String user, @Nullable String cluster) {
    return new JobId(
        name, Objects.toString(user, ""), Objects.requireNonNullElse(cluster, UNKNOWN_CLUSTER));
  }

  /** The id of a writer's job, as rules store it. */
  public static String text(Writer writer) {
    return of(writer).toString();
  }

  /** The inverse of {@link #toString}. It reads from the end, since a name may hold tabs. */
  public static JobId parse(String text) {
    int last = text.lastIndexOf('\t');
    int first = text.lastIndexOf('\t', last - 1);
    return first < 0
        ? of(text, null, null)
        : of(text.substring(0, first), text.substring(first + 1, last), text.substring(last + 1));
  }

  public boolean isBare() {
    return cluster.equals(UNKNOWN_CLUSTER);
  }

  /** Null unless it is known to have run on one. */
  public @Nullable String namedCluster() {
    return isBare() || cluster.equals(NO_CLUSTER) ? null : cluster;
  }

  public Key key() {
    return Key.job(toString());
  }

  @Override
  public String toString() {
    return isBare() ? name : name + '\t' + user + '\t' + cluster;
  }
}
