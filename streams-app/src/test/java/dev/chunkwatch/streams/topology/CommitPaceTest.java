package dev.chunkwatch.streams.topology;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Settled;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EngineOutput;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class CommitPaceTest {
  @Test
  void theStepsOfASettleAreCommittedAtOnceButNotWithoutEnd() {
    CommitPace pace = new CommitPace();
    Settled answer = new Settled("id");
    var passedOn = List.<EngineOutput>of(new EngineOutput.Fact(Key.job("job"), answer));
    pace.noteUrgentOutput();
    assertThat(pace.isDueAtOnce(new Settle("end", "job", null, false, false), List.of(), 0))
        .isFalse();
    assertThat(pace.isDueAtOnce(new Settle("id", "job", "run", true, false), List.of(), 0))
        .isTrue();
    assertThat(pace.isDue(0)).isFalse();

    int commits = 1;
    for (long now = 0; now <= 1000; now++) {
      pace.noteUrgentOutput();
      commits += pace.isDueAtOnce("a verdict", passedOn, now) ? 1 : 0;
    }
    assertThat(commits).isEqualTo(8 + 25);
  }

  @Test
  void newsIsCommittedAtTheNextBeatAndOnce() {
    CommitPace pace = new CommitPace();
    assertThat(pace.isDue(0)).isFalse();
    pace.noteUrgentOutput();
    assertThat(pace.isDue(40)).isTrue();
    assertThat(pace.isDue(80)).isFalse();
  }

  @Test
  void aSlowCommitIsFollowedByTimeToWork() {
    CommitPace pace = new CommitPace();
    pace.noteUrgentOutput();
    assertThat(pace.isDue(40)).isTrue();
    pace.noteUrgentOutput();
    assertThat(pace.isDue(399)).isFalse();
    assertThat(pace.isDue(400)).isFalse();
    assertThat(pace.isDue(440)).isTrue();
  }

  @Test
  void aMonitorThatIsAlwaysLateStillCommitsEarly() {
    CommitPace pace = new CommitPace();
    pace.noteUrgentOutput();
    assertThat(pace.isDue(200)).isFalse();
    assertThat(pace.isDue(400)).isTrue();
  }

  @Test
  void transactionsGrowWithTheLag() {
    assertThat(commitsWithConstantNews(100)).hasSize(25);
    assertThat(commitsWithConstantNews(700)).containsExactly(320L, 640L, 960L);
    assertThat(commitsWithConstantNews(60_000)).isEmpty();
  }

  @Test
  void partitionsThatLagUnequallyCommitTogether() {
    assertThat(commitsWithConstantNews(400)).containsAll(commitsWithConstantNews(1000));
  }

  @Test
  void aBrokersWrongClockChangesNothing() {
    for (long lead : List.of(-5000L, 5000L)) {
      assertThat(commitsWithConstantNews(0, lead)).hasSize(25);
      assertThat(commitsWithConstantNews(700, lead)).hasSize(3);
    }
  }

  private static List<Long> commitsWithConstantNews(long lagMillis) {
    return commitsWithConstantNews(lagMillis, 0);
  }

  /** The times of one second's commits. */
  private static List<Long> commitsWithConstantNews(long lagMillis, long brokerLeadMillis) {
    CommitPace pace = new CommitPace();
    pace.noteTick(0, brokerLeadMillis);
    pace.noteRead(brokerLeadMillis - lagMillis, 0);
    List<Long> commits = new ArrayList<>();
    for (long now = 40; now <= 1000; now += CommitPace.CHECK_INTERVAL.toMillis()) {
      pace.noteUrgentOutput();
      if (pace.isDue(now)) {
        commits.add(now);
      }
    }
    return commits;
  }
}
