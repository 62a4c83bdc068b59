package dev.chunkwatch.queries.status;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.JobQuery;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class JobLookupTest {
  private static final String ME = JobLookup.of("mc").user();
  private static final JobQuery NAME = new JobQuery("mc", null, null);
  private static final Map<String, String> LOGIN_NODE = Map.of();
  private static final Map<String, String> IN_EAST =
      Map.of("SLURM_CLUSTER_NAME", "east", "SLURM_JOB_ID", "7");

  private static final JobId EAST = new JobId("mc", ME, "east");
  private static final JobId WEST = new JobId("mc", ME, "west");
  private static final JobId LOCAL = new JobId("mc", ME, JobId.NO_CLUSTER);
  private static final JobId ADAS = new JobId("mc", "ada", "east");
  private static final JobId BARE = JobId.parse("mc");

  @Test
  void theCallersOwnComesFirst() {
    assertThat(choose(NAME, LOGIN_NODE, ADAS, WEST)).contains(WEST);
    assertThat(choose(NAME, IN_EAST, ADAS, WEST, EAST, LOCAL)).contains(EAST);
    assertThat(choose(NAME, IN_EAST, WEST, LOCAL)).contains(LOCAL);
  }

  @Test
  void anOperatorGetsTheOnlyJobOfAName() {
    assertThat(choose(NAME, LOGIN_NODE, ADAS)).contains(ADAS);
    assertThat(choose(NAME, LOGIN_NODE)).isEmpty();
  }

  @Test
  void aGateInsideAJobNeverTakesAStrangers() {
    assertThatThrownBy(() -> choose(NAME, IN_EAST, ADAS, WEST))
        .hasMessageStartingWith("you have no job named 'mc' here; to choose, add")
        .hasMessageContaining("--user=ada --cluster=east");
    assertThat(choose(new JobQuery("mc", "ada", null), IN_EAST, ADAS, EAST)).contains(ADAS);
    assertThat(choose(new JobQuery("mc", null, "west"), IN_EAST, WEST, EAST)).contains(WEST);
  }

  @Test
  void aBareJobGivesWayOnlyToALaterOneOfItsUser() {
    assertThat(choose(NAME, IN_EAST, BARE, ADAS, WEST)).contains(BARE);
    assertThat(choose(NAME, LOGIN_NODE, BARE, WEST)).contains(WEST);
    assertThat(choose(JobQuery.of(BARE), IN_EAST, BARE, EAST)).contains(BARE);
  }

  @Test
  void aNameMayHoldTabs() {
    JobId odd = new JobId("a\tb\tc", "ada", "east");
    assertThat(JobId.parse(odd.toString())).isEqualTo(odd);
  }

  private static Optional<JobId> choose(
      JobQuery query, Map<String, String> environment, JobId... known) {
    Map<JobId, String> owners = new HashMap<>();
    Arrays.stream(known).forEach(job -> owners.put(job, job.isBare() ? ME : job.user()));
    return new JobLookup(query, new Caller(ME, environment)).choose(owners);
  }
}
