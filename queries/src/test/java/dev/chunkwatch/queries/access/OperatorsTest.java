package dev.chunkwatch.queries.access;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class OperatorsTest {
  @Test
  void rootAndTheGroupsMembersAreOperators() throws InterruptedException {
    Operators operators = new Operators("daemon");

    assertThat(operators.viewer("root").operator()).isTrue();
    assertThat(operators.viewer("daemon").operator()).isTrue();
    for (String other : List.of("nobody", "no-such-user", "--help", "")) {
      assertThat(operators.viewer(other)).isEqualTo(new Viewer(other, false));
    }
  }

  @Test
  void anEmptyGroupHasNoMembers() throws InterruptedException {
    assertThat(new Operators("").viewer("daemon").operator()).isFalse();
  }
}
