package dev.chunkwatch.queries.status;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Displaced;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.JobTarget;
import dev.chunkwatch.avro.LogSpan;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.records.RecordStream;
import dev.chunkwatch.queries.records.RecordType;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecordBase;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A job wrote two files long ago. The monitor still knows the first, which is intact. */
class ForgottenTargetsTest implements RecordSource {
  private static final JobId JOB = new JobId("old", "ada", JobId.NO_CLUSTER);
  private static final JobId OTHER = new JobId("later", "ada", JobId.NO_CLUSTER);
  private static final String KNOWN = "target::/known.h5";
  private static final String SECOND = "target::/second.h5";

  private final Map<String, JobRecord> jobs = new HashMap<>();
  private final Map<String, FileState> files = new HashMap<>();

  @BeforeAll
  static void trustTheGeneratedClasses() {
    assertThat(AvroCodec.JOBS).isNotNull();
  }

  ForgottenTargetsTest() {
    var state = JobState.newBuilder().setActiveRuns(0).setFirstOffset(0).setUser("ada");
    jobs.put(JOB.toString(), new JobRecord(state.build()));
    put(KNOWN, new JobTarget(KNOWN, true, Instant.EPOCH, null));
    put(SECOND, new JobTarget(SECOND, true, Instant.EPOCH, null));
    intact(KNOWN, JOB);
  }

  @Test
  void theJobDoesNotPassOnTheRest() {
    assertThat(gate().exitStatus()).isEqualTo(3);
    assertThat(gate().reasons().toString()).contains("/second.h5", "dropped");
    assertThat(gate().notes().toString()).contains("1 target", "digests.retention");
  }

  @Test
  void norOnWhatAnotherJobHasWrittenThereSince() {
    intact(SECOND, OTHER);

    assertThat(gate().exitStatus()).isEqualTo(3);
  }

  @Test
  void aNewCheckOfTheBytesCounts() {
    intact(SECOND, null);

    assertThat(gate().exitStatus()).isZero();
  }

  @Test
  void whatTheJobItselfDeletedIsNotMissed() {
    put("displaced " + SECOND, new Displaced(SECOND, JOB.toString(), null));

    assertThat(gate().exitStatus()).isZero();
  }

  @Test
  void aFileOfAnotherFormatHasASpanButNoState() {
    put("span " + SECOND, new LogSpan(SECOND, 0L, 0L, Instant.EPOCH, Instant.EPOCH));

    assertThat(gate().exitStatus()).isZero();
  }

  private GateSummary gate() {
    return GateSummary.of(this, JOB, true);
  }

  private void put(String part, Object body) {
    jobs.put(Topics.jobTargetKey(JOB.toString(), part), new JobRecord(body));
  }

  private void intact(String key, JobId writer) {
    String path = Key.parse(key).path();
    Verdict.Builder verdict = Verdict.newBuilder().setRequest("").setPath(path).setFormat("hdf5");
    verdict.setOutcome(Outcome.INTACT).setExplanation("").setCheckedAt(Instant.EPOCH);
    FileState.Builder file = FileState.newBuilder().setPath(path).setVerdict(verdict.build());
    file.setWriters(0).setRemoved(false).setBytesWritten(0).setUnflushedBytes(0);
    if (writer != null) {
      file.setJob(writer.name()).setJobId(writer.toString());
    }
    files.put(key, file.setUpdatedAt(Instant.EPOCH).build());
  }

  @Override
  @SuppressWarnings("unchecked")
  public <T extends SpecificRecordBase> RecordStream open(
      RecordQuery<T> query, Consumer<TopicRecord<T>> handler) {
    Map<String, ?> records =
        Map.<RecordType<?>, Map<String, ?>>of(RecordType.JOBS, jobs, RecordType.FILES, files)
            .getOrDefault(query.type(), Map.of());
    return new RecordStream() {
      @Override
      public void catchUp() {
        records.forEach(
            (key, value) -> handler.accept(new TopicRecord<>(key, (T) value, 0, 0, Instant.EPOCH)));
      }

      @Override
      public void poll() {}

      @Override
      public void close() {}
    };
  }

  @Override
  public void append(List<? extends Map.Entry<String, ?>> keysAndBodies) {
    throw new UnsupportedOperationException();
  }
}
