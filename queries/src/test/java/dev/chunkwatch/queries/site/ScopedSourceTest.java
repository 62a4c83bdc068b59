package dev.chunkwatch.queries.site;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Acknowledge;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.avro.Displaced;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Event;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.Moved;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Resolve;
import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Settled;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Silence;
import dev.chunkwatch.avro.Suspension;
import dev.chunkwatch.avro.SuspensionReport;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.queries.access.Viewer;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.records.RecordStream;
import dev.chunkwatch.queries.records.RecordType;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecordBase;
import org.junit.jupiter.api.Test;

/** What Bob is shown, and may ask for, among Ada's records and his own. */
class ScopedSourceTest {
  private static final JobId ADAS = new JobId("secret", "ada", "-");
  private static final JobId BOBS = new JobId("mine", "bob", "-");
  private static final String FILE = Key.target(null, "/data/a.h5").toString();

  private final Stored stored = new Stored();
  private final RecordSource bob = new ScopedSource(stored, new Viewer("bob", false));

  @Test
  void jobsAreTheirUsersAlsoIfRelease010StoredThem() {
    for (String job : List.of(ADAS.toString(), BOBS.toString(), "old-ada", "old-bob")) {
      JobState.Builder state = JobState.newBuilder().setActiveRuns(0).setFirstOffset(0);
      stored.add(
          RecordType.JOBS,
          job,
          new JobRecord(state.setUser(job.contains("ada") ? "ada" : "bob").build()));
      stored.add(RecordType.JOBS, job + "\0gone", null);
    }
    String displaced = BOBS + "\0displaced";
    stored.add(
        RecordType.JOBS, displaced, new JobRecord(new Displaced(FILE, ADAS.toString(), null)));

    List<TopicRecord<JobRecord>> seen = read(RecordQuery.all(RecordType.JOBS));

    assertThat(seen)
        .extracting(TopicRecord::key)
        .containsExactly(BOBS.toString(), BOBS + "\0gone", "old-bob", "old-bob\0gone", displaced);
    assertThat(seen.toString()).doesNotContain("ada", "secret");
  }

  @Test
  void aNameCannotPassForAnothersJob() {
    JobId bare = new JobId(ADAS.toString(), "bob", JobId.UNKNOWN_CLUSTER);

    assertThat(JobId.parse(bare.toString())).isEqualTo(bare).isNotEqualTo(ADAS);
  }

  @Test
  void anAlertThatBecomesAnothersIsWithdrawn() {
    stored.add(RecordType.ALERTS, "a", alert("a", "ada"));
    stored.add(RecordType.ALERTS, "n", alert("n", null));
    stored.add(RecordType.ALERTS, "b", alert("b", "bob"));
    stored.add(RecordType.ALERTS, "b", alert("b", "ada"));

    assertThat(read(RecordQuery.all(RecordType.ALERTS)))
        .extracting(record -> record.key() + " " + (record.value() != null))
        .containsExactly("b true", "b false");
  }

  @Test
  void anothersFileIsUnverifiedIfItIsNamedAndOtherwiseUnknown() {
    stored.add(RecordType.FILES, FILE, intactFileOf(ADAS));

    FileState shown = read(RecordQuery.of(RecordType.FILES, Set.of(FILE))).get(0).value();

    assertThat(shown.getVerdict().getOutcome()).isEqualTo(Outcome.UNVERIFIED);
    assertThat(shown.toString()).doesNotContain("ada", "secret", "4711");
    assertThat(read(RecordQuery.all(RecordType.FILES))).isEmpty();
    assertThat(read(RecordQuery.of(RecordType.FILES, Set.of(RecordType.lengthTerm(4711)))))
        .isEmpty();
  }

  @Test
  void hisFileThatOnlyAnotherCouldReadIsUnreadableAndNotReplaced() {
    stored.add(
        RecordType.FILES,
        FILE,
        FileState.newBuilder(intactFileOf(BOBS))
            .setJob(null)
            .setJobId(null)
            .setRefusedJobId(BOBS.toString())
            .build());

    FileState shown = read(RecordQuery.of(RecordType.FILES, Set.of(FILE))).get(0).value();

    assertThat(shown.getJob()).isEqualTo("mine");
    assertThat(shown.getBytesWritten()).isEqualTo(4711);
    assertThat(shown.getVerdict().getExplanation())
        .contains("bob", "newgrp", "chunkwatch verify /data/a.h5");
    assertThat(shown.toString()).doesNotContain("secret", "replaced");
  }

  @Test
  void requestsAboutWhatIsAnothersAreRefusedWhole() {
    stored.add(RecordType.ALERTS, "a", alert("a", "ada"));
    stored.add(RecordType.ALERTS, "b", alert("b", "bob"));
    stored.add(RecordType.FILES, FILE, intactFileOf(ADAS));
    var allowed = Map.entry("node:bob", new Acknowledge("b", "bob", ""));

    for (Map.Entry<String, ?> request :
        List.of(
            Map.entry("node:ada", new Acknowledge("a", "bob", "")),
            Map.entry("node:ada", new Resolve("a", "bob", "")),
            Map.entry("node:ada", new Resolve("b", "bob", "")),
            Map.entry("node:ada", new SuspensionReport(null, Suspension.NOT_SUSPENDED)),
            Map.entry(ADAS.key().toString(), new Settle("id", ADAS.toString(), null, true, true)),
            Map.entry(ADAS.key().toString(), new Settle("id", BOBS.toString(), null, true, true)),
            Map.entry(FILE, new Revalidate("id", "ada", null)),
            Map.entry("silence:1\tada", silence("ada")),
            Map.entry("silence:1\tada", silence("bob")),
            Map.entry("silence:1\t", silence(null)),
            Map.entry(FILE, new Settled("id")))) {
      assertThatThrownBy(() -> bob.append(List.of(allowed, request)), "%s", request)
          .isInstanceOf(QueryException.class);
    }
    assertThat(stored.appended).isEmpty();
  }

  @Test
  void ownRequestsGetTheProvenName() throws InterruptedException {
    stored.add(RecordType.ALERTS, "b", alert("b", "bob"));
    stored.add(RecordType.FILES, FILE, intactFileOf(BOBS));
    var report = new SuspensionReport(null, Suspension.NOT_SUSPENDED);

    bob.append(
        List.of(
            Map.entry("node:bob", new Resolve("b", "ada", "done")),
            Map.entry("node:bob", report),
            Map.entry(FILE, new Revalidate("id", null, "elsewhere"))));

    assertThat(stored.appended)
        .extracting(request -> (Object) request.getValue())
        .containsExactly(
            new Resolve("b", "bob", "done"), report, new Revalidate("id", "bob", null));
  }

  @Test
  void aTargetsEventsAreHisOnlyWhileHeWroteItLast() {
    Rights rights = new Rights(new Viewer("bob", false), JobId::user, key -> false);
    List<Long> seen = new ArrayList<>();
    EventFilter filter =
        new EventFilter(
            rights,
            record -> seen.add(record.value() == null ? -record.offset() : record.offset()));
    List<Object> log =
        List.of(
            opens("ada", Access.CREATE),
            opens("bob", Access.READ),
            intactFileOf(ADAS).getVerdict(),
            new Moved("ada@1", List.of(), false, null),
            new Moved("bob@1", List.of(), false, null),
            opens("bob", Access.CREATE),
            opens("ada", Access.READ),
            intactFileOf(BOBS).getVerdict(),
            opens("ada", Access.UPDATE),
            intactFileOf(ADAS).getVerdict());

    for (int offset = 0; offset < log.size(); offset++) {
      filter.accept(
          new TopicRecord<>(FILE, new Envelope(log.get(offset)), 0, offset, Instant.EPOCH));
    }

    assertThat(seen).as("negative for a mark without a value").containsExactly(1L, 4L, 5L, 7L, -8L);
  }

  @Test
  void hisHistoryLacksAVerdictMadeForAnotherUserUnlessHeCanReadTheFile() {
    for (boolean readable : List.of(false, true)) {
      List<TopicRecord<Envelope>> seen = new ArrayList<>();
      var filter =
          new EventFilter(
              new Rights(new Viewer("bob", false), JobId::user, key -> readable), seen::add);

      for (Object body :
          List.of(
              opens("bob", Access.UPDATE),
              new Revalidate("id", "ada", "login"),
              intactFileOf(ADAS).getVerdict())) {
        filter.accept(new TopicRecord<>(FILE, new Envelope(body), 0, 0, Instant.EPOCH));
      }

      assertThat(seen.toString().contains("secret")).isEqualTo(readable);
    }
  }

  private <T extends SpecificRecordBase> List<TopicRecord<T>> read(RecordQuery<T> query) {
    List<TopicRecord<T>> seen = new ArrayList<>();
    try (RecordStream stream = bob.open(query, seen::add)) {
      stream.catchUp();
    }
    return seen;
  }

  private static Batch opens(String user, Access access) {
    Writer writer =
        Writer.newBuilder()
            .setId(user)
            .setNode("")
            .setHost("")
            .setBootId("")
            .setPid(1)
            .setUser(user)
            .setProgram("")
            .setJob("")
            .setRun("")
            .build();
    Open open = Open.newBuilder().setFamily(Family.HDF5).setAccess(access).build();
    return new Batch(writer, -1L, List.of(new Event(0L, 0L, open)), 0L, null);
  }

  private static Silence silence(String user) {
    return Silence.newBuilder()
        .setId("1")
        .setBy("bob")
        .setUntil(Instant.EPOCH)
        .setUser(user)
        .build();
  }

  private static Alert alert(String id, String user) {
    return Alert.newBuilder()
        .setId(id)
        .setKind("agent-lost")
        .setSeverity(Severity.WARNING)
        .setState(AlertState.FIRING)
        .setSummary("")
        .setAdvice("")
        .setEvidence("{}")
        .setIncident(id)
        .setFiredAt(Instant.EPOCH)
        .setUpdatedAt(Instant.EPOCH)
        .setUser(user)
        .setKey("node:" + user)
        .build();
  }

  private static FileState intactFileOf(JobId job) {
    Verdict verdict =
        Verdict.newBuilder()
            .setRequest("")
            .setPath("/data/a.h5")
            .setFormat("hdf5")
            .setOutcome(Outcome.INTACT)
            .setExplanation("Its dataset secret reads.")
            .setCheckedAt(Instant.EPOCH)
            .build();
    return FileState.newBuilder()
        .setPath("/data/a.h5")
        .setJob(job.name())
        .setJobId(job.toString())
        .setWriters(0)
        .setRemoved(false)
        .setBytesWritten(4711)
        .setUnflushedBytes(0)
        .setUnfinishedLength(4711L)
        .setVerdict(verdict)
        .setUpdatedAt(Instant.EPOCH)
        .build();
  }

  /** Gives every record of a query's type, as a source may. */
  private static final class Stored implements RecordSource {
    final Map<RecordType<?>, List<TopicRecord<?>>> records = new HashMap<>();
    final List<Map.Entry<String, ?>> appended = new ArrayList<>();

    <T extends SpecificRecordBase> void add(RecordType<T> type, String key, T value) {
      List<TopicRecord<?>> topic = records.computeIfAbsent(type, any -> new ArrayList<>());
      topic.add(new TopicRecord<>(key, value, 0, topic.size(), Instant.EPOCH));
    }

    @Override
    @SuppressWarnings("unchecked")
    public <T extends SpecificRecordBase> RecordStream open(
        RecordQuery<T> query, Consumer<TopicRecord<T>> handler) {
      return new RecordStream() {
        @Override
        public void catchUp() {
          records
              .getOrDefault(query.type(), List.of())
              .forEach(one -> handler.accept((TopicRecord<T>) one));
        }

        @Override
        public void poll() {}

        @Override
        public void close() {}
      };
    }

    @Override
    public void append(List<? extends Map.Entry<String, ?>> keysAndBodies) {
      appended.addAll(keysAndBodies);
    }
  }
}
