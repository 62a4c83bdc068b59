package dev.chunkwatch.queries.site;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Finding;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Silence;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.queries.alerts.AlertRedaction;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordType;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Verdicts;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/** Passes on what a viewer may see of the records that were read for a query. */
final class RecordFilter<T extends SpecificRecordBase> implements Consumer<TopicRecord<T>> {
  private static final String WITHHELD =
      "Another user has since written it, and you cannot read it from here.";

  private final Rights rights;
  private final RecordQuery<T> query;
  private final Consumer<TopicRecord<T>> out;

  /** The keys whose value the viewer has been given. They learn when it is no longer theirs. */
  private final Set<String> shown = new HashSet<>();

  RecordFilter(Rights rights, RecordQuery<T> query, Consumer<TopicRecord<T>> out) {
    this.rights = rights;
    this.query = query;
    this.out = out;
  }

  @Override
  @SuppressWarnings("unchecked") // What is shown of a value has that value's type.
  public void accept(TopicRecord<T> record) {
    String key = record.key();
    if (rights.viewer().operator()) {
      out.accept(record);
      return;
    }
    boolean selected = query.selectsAny(query.type().terms(key, record.value()));
    T value = selected && record.value() != null ? (T) shown(key, record.value()) : null;
    if (value != null) {
      shown.add(key);
    } else if (!shown.remove(key) && !(selected && record.value() == null && mayKnow(key))) {
      return;
    }
    out.accept(new TopicRecord<>(key, value, record.partition(), record.offset(), record.time()));
  }

  /**
   * Whether the viewer may hear that a key is deleted, having got its value in an earlier answer.
   */
  private boolean mayKnow(String key) {
    return query.type().equals(RecordType.JOBS) ? rights.ownsJobKey(key) : isNamed(key);
  }

  private boolean isNamed(String key) {
    return query.terms() != null && query.terms().contains(key);
  }

  /** Null if nothing may be shown, as of any type that is not known here. */
  private @Nullable Object shown(String key, Object value) {
    if (value instanceof Alert alert) {
      return rights.viewer().sees(alert.getUser()) ? AlertRedaction.forOwner(alert) : null;
    } else if (value instanceof Silence silence) {
      return rights.viewer().sees(silence.getUser()) ? silence : null;
    } else if (value instanceof JobRecord job && rights.ownsJobKey(key)) {
      return rights.shown(job);
    } else if (value instanceof FileState file) {
      return shownFile(key, file);
    }
    return null;
  }

  /**
   * A file is its last writer's. Somebody else who names it gets its verdict if they can read it,
   * and otherwise an unverified one: to leave it out would let the job that wrote it before pass.
   */
  private @Nullable FileState shownFile(String key, FileState file) {
    Verdict verdict = file.getVerdict();
    Optional<JobId> job = JobId.of(file);
    if (job.filter(rights::owns).isPresent()) {
      return verdict == null
          ? file
          : FileState.newBuilder(file).setVerdict(rights.shown(verdict)).build();
    } else if (!isNamed(key)) {
      return null;
    }
    FileState.Builder bare =
        FileState.newBuilder()
            .setPath(file.getPath())
            .setHost(file.getHost())
            .setJob(job.isEmpty() ? null : JobId.WITHHELD.name())
            .setJobId(job.isEmpty() ? null : JobId.WITHHELD.toString())
            .setRemoved(file.getRemoved())
            .setWriters(0)
            .setBytesWritten(0)
            .setUnflushedBytes(0)
            .setUpdatedAt(file.getUpdatedAt());
    JobId refused = file.getRefusedJobId() == null ? null : JobId.parse(file.getRefusedJobId());
    boolean wrote = refused != null && rights.owns(refused);
    if (refused != null && wrote) {
      bare.setJob(refused.name()).setJobId(refused.toString());
      bare.setBytesWritten(job.isEmpty() ? file.getBytesWritten() : 0);
    }
    if (!rights.readable().test(Key.parse(key))) {
      String denial = Verdicts.denial(rights.viewer().user(), file.getPath());
      return bare.setVerdict(
              wrote || job.isEmpty()
                  ? unverified(
                      file, FindingKind.UNREADABLE, denial, "It was not checked: " + denial)
                  : unverified(file, FindingKind.REPLACED, WITHHELD, WITHHELD))
          .build();
    }
    return bare.setWriters(file.getWriters())
        .setBytesWritten(file.getBytesWritten())
        .setVerdict(verdict == null ? null : rights.shown(verdict))
        .setAnswers(file.getAnswers())
        .setHistoryStarts(file.getHistoryStarts().stream().limit(1).toList())
        .setHistoryEnd(file.getHistoryEnd())
        .build();
  }

  private static Verdict unverified(
      FileState file, FindingKind kind, String detail, String explanation) {
    Finding finding = new Finding(kind.word(), Outcome.UNVERIFIED, null, null, null, detail);
    return Verdict.newBuilder()
        .setRequest("")
        .setPath(file.getPath())
        .setFormat("unknown")
        .setOutcome(Outcome.UNVERIFIED)
        .setExplanation(explanation)
        .setFindings(List.of(finding))
        .setCheckedAt(file.getUpdatedAt())
        .build();
  }
}
