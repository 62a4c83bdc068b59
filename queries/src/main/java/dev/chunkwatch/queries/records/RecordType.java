package dev.chunkwatch.queries.records;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.avro.Silence;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.Topic;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Topics;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/**
 * One of the topics that questions are answered from, and the terms that its records are found by.
 *
 * @param id identifies it in the index and on the socket
 * @param keyTerm for a compacted topic, the term of a key; null for the alerts topic
 */
public record RecordType<T extends SpecificRecordBase>(
    int id,
    Function<KafkaCluster, Topic<T>> topic,
    AvroCodec<T> codec,
    @Nullable UnaryOperator<String> keyTerm) {

  /** Found by the target's key, and an unfinished file also by its {@link #lengthTerm}. */
  public static final RecordType<FileState> FILES =
      new RecordType<>(0, KafkaCluster::files, AvroCodec.FILES, key -> key);

  /** Found by the job's name. */
  public static final RecordType<JobRecord> JOBS =
      new RecordType<>(1, KafkaCluster::jobs, AvroCodec.JOBS, Topics::jobNameOf);

  /** Found by the alert's id, its incident's id, or its job's name. */
  public static final RecordType<Alert> ALERTS =
      new RecordType<>(2, KafkaCluster::alerts, AvroCodec.ALERTS, null);

  /** Read whole, since they are few. Those that have ended stay for some days. */
  public static final RecordType<Silence> SILENCES =
      new RecordType<>(3, KafkaCluster::silences, AvroCodec.SILENCES, key -> key);

  /** In the order of their ids. */
  public static final List<RecordType<?>> ALL = List.of(FILES, JOBS, ALERTS, SILENCES);

  /** Whether only the latest record of each key is kept. */
  public boolean isCompacted() {
    return keyTerm != null;
  }

  private static final String LENGTH_PREFIX = "length:";

  public static String lengthTerm(long length) {
    return LENGTH_PREFIX + length;
  }

  static boolean isLengthTerm(String term) {
    return term.startsWith(LENGTH_PREFIX);
  }

  /** The term of a compacted record that its key does not give, and that a later value may lack. */
  public @Nullable String valueTerm(@Nullable T value) {
    Long length = value instanceof FileState file ? file.getUnfinishedLength() : null;
    return length == null ? null : lengthTerm(length);
  }

  public Set<String> terms(String key, @Nullable T value) {
    Set<String> terms = new HashSet<>();
    terms.add(keyTerm == null ? key : keyTerm.apply(key));
    Optional.ofNullable(valueTerm(value)).ifPresent(terms::add);
    if (value instanceof Alert alert) {
      terms.add(alert.getIncident());
      JobId.of(alert).ifPresent(job -> terms.add(job.name()));
    }
    return terms;
  }
}
