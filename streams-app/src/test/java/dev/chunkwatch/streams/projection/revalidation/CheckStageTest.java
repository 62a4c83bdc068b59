package dev.chunkwatch.streams.projection.revalidation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class CheckStageTest {
  private static final CheckRequest REQUEST =
      new CheckRequest("7.0", 3, true, List.of(), false, null);

  private final CheckStage idle = new CheckStage.Idle();
  private final CheckStage sending = idle.start(REQUEST).pagesSent("next", 2);
  private final CheckStage awaiting = sending.sent();
  private final CheckStage confirming = awaiting.answered(verdict("7.0"), 1000);

  @Test
  void aVerdictIsExpectedOnlyForTheRequestThatHasGoneOut() {
    assertThat(List.of(idle, sending, awaiting, confirming))
        .filteredOn(stage -> stage.expects(verdict("7.0")))
        .containsExactly(awaiting, confirming);
    assertThat(awaiting.expects(verdict("6.0"))).isFalse();
    assertThat(confirming.decided().expects(verdict("7.0"))).isFalse();
  }

  @Test
  void anIllegalMoveIsRefused() {
    for (CheckStage stage : List.of(idle, sending)) {
      assertThatIllegalStateException().isThrownBy(() -> stage.answered(verdict("7.0"), 0));
    }
    for (CheckStage stage : List.of(idle, awaiting, confirming)) {
      assertThatIllegalStateException().isThrownBy(() -> stage.pagesSent("next", 3));
      assertThatIllegalStateException().isThrownBy(stage::sent);
    }
    for (CheckStage stage : List.of(idle, sending, awaiting)) {
      assertThatIllegalStateException().isThrownBy(stage::decided);
    }
  }

  private static Verdict verdict(String request) {
    return Verdict.newBuilder()
        .setRequest(request)
        .setPath("/a.h5")
        .setFormat("hdf5")
        .setOutcome(Outcome.INTACT)
        .setCheckedAt(Instant.EPOCH)
        .build();
  }
}
