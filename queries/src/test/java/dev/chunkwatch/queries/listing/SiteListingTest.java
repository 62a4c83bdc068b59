package dev.chunkwatch.queries.listing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkwatch.avro.Acknowledgement;
import dev.chunkwatch.avro.AgentHealth;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Displaced;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Health;
import dev.chunkwatch.avro.JobArray;
import dev.chunkwatch.avro.JobBytes;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.JobTarget;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.PartitionHealth;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.TaskRange;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.JobQuery;
import dev.chunkwatch.schemas.Topics;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class SiteListingTest {
  private static final Instant NOW = Instant.parse("2026-01-01T00:00:00Z");

  /** What a console has with the launcher's heap. */
  private SiteListing listing = new SiteListing((1L << 30) / 5);

  @BeforeAll
  static void trustTheGeneratedClasses() {
    Objects.requireNonNull(AvroCodec.FILES);
  }

  @Test
  void aHundredThousandTargetsArePagedWithoutGapsAndSearched() {
    for (int n = 0; n < 100_000; n++) {
      String job = "job-" + n % 100;
      String path = "/lustre/project/campaign-2026/%s/Row_%06d.nc".formatted(job, n);
      write(job, path, n == 77_777 ? Outcome.DAMAGED : Outcome.INTACT, 0);
    }
    ListingSnapshot now = listing.snapshot();

    Set<String> seen = new HashSet<>();
    for (int page = 1; page <= 101; page++) {
      seen.addAll(paths(now, ListQuery.ALL.with("size", 1000).with("page", page)));
    }
    assertThat(seen).hasSize(100_000);
    assertThat(listing.dropped()).isZero();
    assertThat(paths(now, ListQuery.ALL)).hasSize(50).first().asString().endsWith("Row_077777.nc");
    assertThat(paths(now, ListQuery.ALL.with("state", "damaged"))).hasSize(1);
    assertThat(paths(now, ListQuery.ALL.with("q", "row_09999  JOB-93/")))
        .containsExactly("/lustre/project/campaign-2026/job-93/Row_099993.nc");
    assertThat(paths(now, ListQuery.ALL.with("q", "Row_.*"))).isEmpty();
    assertThat(now.targets(ListQuery.ALL.with("job", "job-7")).total()).isEqualTo(1000);
    assertThat(now.job(new JobQuery("job-77", null, null)).orElseThrow().targets())
        .containsEntry(TargetState.DAMAGED, 1)
        .containsEntry(TargetState.INTACT, 999);
  }

  @Test
  void aFullListingDropsTheOldestIntactTargetsAndSaysSo() {
    listing = new SiteListing(100_000);
    write("job", "/damaged", Outcome.DAMAGED, 0);
    for (int n = 0; n < 1000; n++) {
      write("job", "/intact-" + n, Outcome.INTACT, 0);
    }

    assertThat(paths(listing.snapshot(), ListQuery.ALL.with("size", 1000)))
        .hasSizeBetween(50, 200)
        .contains("/damaged", "/intact-999")
        .doesNotContain("/intact-0");
    assertThat(paths(listing.snapshot(), ListQuery.ALL.with("job", "job"))).contains("/damaged");
    assertThat(listing.dropped()).isGreaterThan(800);
  }

  @Test
  void bytesAtRiskAreThoseOfLiveWritersAndOfDeadOnesWhoseAlertsFire() {
    write("job", "/live", null, 100);
    write("job", "/dead", Outcome.INCOMPLETE, 0);
    write("job", "/mended", Outcome.INTACT, 0);
    alert("a", "/dead", "missing-close", AlertState.FIRING);
    alert("b", "/dead", "unflushed-swmr", AlertState.FIRING);
    alert("c", "/mended", "unflushed-swmr", AlertState.RESOLVED);

    Overview overview = listing.snapshot().overview();

    assertThat(overview.bytesAtRisk()).isEqualTo(7100);
    assertThat(overview.incidentsBySeverity()).containsEntry(Severity.CRITICAL, 1);
    assertThat(overview.incidents().items().get(0).kinds())
        .containsExactly("missing-close", "unflushed-swmr");
    assertThat(overview.runningJobs().items()).map(JobRow::name).containsExactly("job");
  }

  @Test
  void anIntactTargetIsSuspectOnlyWhileAnAlertSaysThatItsDataIsWrong() {
    List.of("/lost", "/mended", "/unguarded")
        .forEach(path -> write("job", path, Outcome.INTACT, 0));
    alert("a", "/lost", "write-conflict", AlertState.FIRING);
    alert("b", "/mended", "write-conflict", AlertState.RESOLVED);
    listing.putAlert(
        "c",
        critical("c", "/unguarded", "guard-skipped")
            .setSeverity(Severity.WARNING)
            .setBytesAtRisk(null)
            .build());
    ListingSnapshot now = listing.snapshot();

    assertThat(paths(now, ListQuery.ALL.with("condition", "suspect"))).containsExactly("/lost");
    assertThat(paths(now, ListQuery.ALL.with("condition", "intact")))
        .containsExactly("/unguarded", "/mended");
    assertThat(paths(now, ListQuery.ALL.with("state", "intact"))).hasSize(3);
  }

  @Test
  void acknowledgedIncidentsAreCountedApartWithEachNoteOnce() {
    for (String by : List.of("ann", "bob", "bob again")) {
      var note = new Acknowledgement(by.substring(0, 3), "mine", NOW.plusSeconds(by.length()));
      listing.putAlert(
          by, critical(by, "/" + by, "missing-close").setAcknowledgement(note).build());
    }
    listing.putAlert("d", critical("d", "/d", "write-failed").setIncident("full").build());
    Overview overview = listing.snapshot().overview();

    assertThat(overview.incidentsBySeverity()).containsEntry(Severity.CRITICAL, 2);
    assertThat(overview.open().incidents().items()).map(IncidentRow::id).containsExactly("full");
    assertThat(overview.acknowledged().count(Severity.CRITICAL)).isEqualTo(1);
    assertThat(overview.acknowledged().incidents().items().get(0).notes())
        .map(Acknowledgement::getBy)
        .containsExactlyInAnyOrder("ann", "bob");
  }

  @Test
  void aJobKeepsItsFiguresWhenAnotherAppendsToOneFileAndRenamesAnother() {
    List.of("/shared", "/draft", "/final").forEach(path -> write("job", path, Outcome.INTACT, 0));
    write("other", "/shared", Outcome.INCOMPLETE, 0);
    alert("a", "/shared", "missing-close", AlertState.FIRING);
    listing.putJob(
        Topics.jobTargetKey("job", "bytes target::/shared"),
        new JobRecord(new JobBytes("target::/shared", 60L)));
    listing.putJob(
        Topics.jobTargetKey("job", "displaced target::/draft"),
        new JobRecord(new Displaced("target::/draft", "other", "target::/final")));

    JobRow job = job("job").orElseThrow();
    assertThat(job.bytesWritten()).isEqualTo(160);
    assertThat(job.bytesAtRisk()).isEqualTo(7000);
    assertThat(job.targets()).isEqualTo(Map.of(TargetState.INTACT, 1, TargetState.INCOMPLETE, 1));
    assertThat(job("other").orElseThrow().bytesAtRisk()).isZero();
  }

  @Test
  void anArrayIsFoundByItsIdsAndIsIncompleteIfATaskNeverRan() {
    JobArray array = new JobArray("12345", new TaskRange(10, 0, 9, 1), 0L, 8, true);
    JobState slurm = endedJob().setSubmissions(List.of("12345")).setArrays(List.of(array)).build();
    listing.putJob("rows", new JobRecord(slurm));
    listing.putJob("pbs", new JobRecord(endedJob().setSubmissions(List.of("77.head")).build()));

    assertThat(job("12345").orElseThrow().state()).isEqualTo(JobRow.State.INCOMPLETE);
    assertThat(job("12345_7").orElseThrow().tasksNeverRun()).isEqualTo(2);
    assertThat(job("77[3].head").orElseThrow().name()).isEqualTo("pbs");
    assertThat(job("12345_10")).isEmpty();
    assertThat(job("1234")).isEmpty();
    assertThat(listing.snapshot().jobs(ListQuery.ALL.with("q", "ROW 12345_7")).items())
        .map(JobRow::name)
        .containsExactly("rows");

    listing.putAlert("a", critical("a", "/a", "missing-close").setJob("rows").build());
    alert("b", "/b", "missing-close", AlertState.FIRING);
    assertThat(listing.snapshot().alerts(ListQuery.ALL.with("job", "12345_7")).items())
        .map(Alert::getId)
        .containsExactly("a");
  }

  @Test
  void aTargetIsRemovedIfItsOwnFileSystemLacksIt() {
    for (String mount : List.of("/scratch", "/")) {
      listing = new SiteListing(1 << 20);
      FileState state = write("job", "/scratch/a", Outcome.UNVERIFIED, 0);
      state.setMount("/scratch");
      state.getVerdict().setMissing(true);
      state.getVerdict().setMount(mount);
      listing.putFile("target::/scratch/a", state);

      TargetRow row = listing.snapshot().targets(ListQuery.ALL).items().get(0);
      assertThat(row.target().removed())
          .isEqualTo(mount.equals("/scratch"))
          .isEqualTo(row.condition() == TargetCondition.REMOVED);
    }
  }

  @Test
  void aJobKeepsItsFileAndBytesButNotTheVerdictThatOnlyAnotherUserCouldGet() {
    String job = new JobId("job", "ada", "-").toString();
    FileState state = write(job, "/a", Outcome.INTACT, 0);
    state.setJob(null);
    state.setRefusedJobId(job);
    listing.putFile("target::/a", state);

    TargetSummary whole = listing.snapshot().targets(ListQuery.ALL).items().get(0).target();
    assertThat(job("job").orElseThrow().bytesWritten()).isEqualTo(100);
    assertThat(whole.job()).isEqualTo("job");
    assertThat(whole.withheldFrom("ada"))
        .extracting(TargetSummary::job, TargetSummary::bytesWritten, TargetSummary::verdict)
        .containsExactly("job", 100L, Outcome.UNVERIFIED);
    assertThat(whole.withheldFrom("eve").job()).isNull();
  }

  @Test
  void aTombstoneDeletesAndAForeignKeyIsRefused() {
    write("job", "/a", Outcome.INTACT, 0);
    listing.putFile("target::/a", null);
    listing.putJob("job", null);

    assertThatThrownBy(() -> listing.putFile("job:a", null))
        .isInstanceOf(IllegalArgumentException.class);
    assertThat(listing.snapshot().overview().targets()).isZero();
    assertThat(listing.snapshot().job(new JobQuery("job", null, null))).isEmpty();
  }

  @Test
  void aMonitorIsBehindByItsWorstPartitionAndLostWhenItStopsReporting() {
    listing.putHealth(
        "clock:0", new Health(new PartitionHealth("m1", NOW.minusSeconds(1), NOW, 0L)));
    listing.putHealth(
        "clock:1", new Health(new PartitionHealth("m1", NOW.minusSeconds(90), NOW, 0L)));
    listing.putHealth("node:a", new Health(new AgentHealth("a", "u", 0, true, false, NOW)));
    listing.putHealth("node:b", new Health(new AgentHealth("b", "u", 2, true, true, NOW)));

    assertThat(health(2, NOW).monitoring()).isEqualTo(SystemHealth.State.BEHIND);
    assertThat(health(2, NOW).lagSeconds()).isEqualTo(90);
    assertThat(health(3, NOW).unattended()).containsExactly(2);
    assertThat(health(2, NOW.plusSeconds(60)).monitoring()).isEqualTo(SystemHealth.State.LOST);
    assertThat(health(2, NOW).agents())
        .map(SystemHealth.AgentRow::state)
        .containsExactly(SystemHealth.State.LOST, SystemHealth.State.IDLE);
  }

  @Test
  void aMonitorMayBeSilentForTheRestThatItAnnouncedUnlessItIsKnownToHaveFailed() {
    listing.putHealth("clock:0", new Health(new PartitionHealth("m1", NOW, NOW, 600_000L)));
    Instant resting = NOW.plusSeconds(600);

    assertThat(health(1, resting).monitoring()).isEqualTo(SystemHealth.State.WORKING);
    assertThat(listing.health(resting, false).monitoring()).isEqualTo(SystemHealth.State.LOST);
    assertThat(health(1, resting.plusSeconds(30)).monitoring()).isEqualTo(SystemHealth.State.LOST);
  }

  private SystemHealth health(int partitions, Instant time) {
    listing.setPartitionCount(partitions);
    return listing.health(time, true);
  }

  private static List<String> paths(ListingSnapshot now, ListQuery query) {
    return now.targets(query).items().stream().map(row -> row.target().path()).toList();
  }

  /** With no outcome, a writer still has it open. */
  private FileState write(String job, String path, Outcome outcome, long unflushed) {
    String key = "target::" + path;
    Verdict verdict = new Verdict();
    verdict.setOutcome(outcome);
    FileState state = new FileState();
    state.setJob(job);
    state.setWriters(outcome == null ? 1 : 0);
    state.setUnflushedBytes(unflushed);
    state.setBytesWritten(100);
    state.setVerdict(outcome == null ? null : verdict);
    state.setUpdatedAt(NOW);
    listing.putFile(key, state);
    listing.putJob(
        Topics.jobTargetKey(job, key), new JobRecord(new JobTarget(key, true, NOW, null)));
    listing.putJob(job, new JobRecord(endedJob().build()));
    return state;
  }

  private static JobState.Builder endedJob() {
    return JobState.newBuilder().setActiveRuns(0).setFirstOffset(0);
  }

  private Optional<JobRow> job(String name) {
    return listing.snapshot().job(new JobQuery(name, null, null));
  }

  private void alert(String id, String path, String kind, AlertState state) {
    listing.putAlert(id, critical(id, path, kind).setState(state).build());
  }

  private static Alert.Builder critical(String id, String path, String kind) {
    return Alert.newBuilder()
        .setId(id)
        .setKey("target::" + path)
        .setKind(kind)
        .setSeverity(Severity.CRITICAL)
        .setState(AlertState.FIRING)
        .setJob("job")
        .setPath(path)
        .setSummary("")
        .setAdvice("")
        .setEvidence("{}")
        .setBytesAtRisk(7000L)
        .setIncident("death")
        .setFiredAt(NOW)
        .setUpdatedAt(NOW);
  }
}
