package dev.chunkwatch.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import org.apache.kafka.common.utils.Utils;

/** The names of the topics. Every key is UTF-8 text. */
public record Topics(String prefix) {
  /** How long the event and alert topics keep a record. */
  public static final Setting<Duration> HISTORY =
      new Setting<>("history.retention", "30d", Topics::parseRetention);

  public static final Topics DEFAULT = new Topics("chunkwatch");

  /** The log: an {@code Envelope} under a {@link Key}. */
  public String events() {
    return prefix + ".events";
  }

  /** Records of the log that could not be used, byte for byte, with the reason in a header. */
  public String deadLetters() {
    return prefix + ".events.dead";
  }

  /** A {@code Request} under a {@link Key}. */
  public String requests() {
    return prefix + ".revalidation.requests";
  }

  /** Requests that are passed on to the revalidator of one host, or of one user. */
  public String localRequests() {
    return prefix + ".revalidation.local";
  }

  /** Requests that are passed on to a site agent, under its host's name. */
  public String nodeRequests() {
    return prefix + ".revalidation.nodes";
  }

  /** Compacted: a {@code FileState} under a target's {@link Key}. */
  public String files() {
    return prefix + ".files";
  }

  /** Compacted: a {@code JobRecord} under a {@link JobId}, or under {@link #jobTargetKey}. */
  public String jobs() {
    return prefix + ".jobs";
  }

  /** An {@code Alert} under its id, each time it changes. */
  public String alerts() {
    return prefix + ".alerts";
  }

  /** The same alerts as plain JSON. */
  public String alertsJson() {
    return prefix + ".alerts.json";
  }

  /** Compacted: a {@code Health} under the {@link Key} of a node or of a partition's ticks. */
  public String health() {
    return prefix + ".health";
  }

  /** Compacted: a {@code Silence} under {@link SilenceRules#key}. */
  public String silences() {
    return prefix + ".silences";
  }

  /** A {@code Lookup} that asks the indexes where some records are, under a random id. */
  public String lookups() {
    return prefix + ".lookups";
  }

  /** The {@code Lookup} that answers it, under the same id. */
  public String lookupAnswers() {
    return prefix + ".lookups.answers";
  }

  /** Compacted: the monitors' state, under the name that Kafka Streams gives it. */
  public String changelog() {
    return monitorGroup() + "-state-changelog";
  }

  /** The monitors' consumer group, and the start of their transactional ids. */
  public String monitorGroup() {
    return prefix + ".monitor";
  }

  public String revalidatorGroup() {
    return prefix + ".revalidator";
  }

  public static String jobTargetKey(String job, String target) {
    return job + '\0' + target;
  }

  public static String jobLaunchKey(String job, String launch) {
    return job + "\0launch " + launch;
  }

  /** The id of the job that a key of the jobs topic is about. */
  public static String jobOf(String key) {
    int end = key.indexOf('\0');
    return end < 0 ? key : key.substring(0, end);
  }

  /** The name of that job. It chooses the partition, so that a look-up by name reads only one. */
  public static String jobNameOf(String key) {
    return JobId.parse(jobOf(key)).name();
  }

  /** The partition that Kafka's own partitioner gives to a key. */
  public static int partitionOf(String key, int partitions) {
    return Utils.toPositive(Utils.murmur2(key.getBytes(UTF_8))) % partitions;
  }

  private static Duration parseRetention(String text) {
    Duration time = Units.parseDuration(text);
    if (time.toMillis() == 0) {
      throw new IllegalArgumentException(
          "'" + text + "' would delete all history; give a time such as 90d");
    }
    return time;
  }
}
