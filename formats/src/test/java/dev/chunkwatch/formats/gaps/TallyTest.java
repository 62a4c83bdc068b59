package dev.chunkwatch.formats.gaps;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.check.Finding.Range;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

class TallyTest {
  @Test
  void theOrderOfTheAdditionsDoesNotMatter() {
    for (int seed = 0; seed < 20; seed++) {
      List<Integer> steps = new ArrayList<>();
      for (int step = 0; step < 100; step++) {
        steps.add(step);
      }
      Collections.shuffle(steps, new Random(seed));
      Tally tally = new Tally();
      for (int step : steps) {
        tally.add(new Range(step, step + 1), Blank.FILL, 3);
        if (step >= 40 && step < 50) {
          tally.add(new Range(step, step + 1), Blank.ZERO, 5);
        }
      }
      assertThat(tally.size()).isEqualTo(4);
      assertThat(tally.runsOf(8))
          .containsExactly(new Tally.Run(new Range(40, 50), Set.of(Blank.FILL, Blank.ZERO)));
      assertThat(tally.countBelow(8, Blank.ALL)).isEqualTo(90 * 3);
      assertThat(tally.isSteadyFill(100)).isFalse();
      tally.forget(Blank.ZERO);
      assertThat(tally.isSteadyFill(100)).isTrue();
      assertThat(tally.isSteadyFill(101)).isFalse();
    }
  }

  @Test
  void steadyZerosAreNoFill() {
    Tally tally = new Tally();
    tally.add(new Range(0, 9), Blank.ZERO, 1);
    assertThat(tally.isSteadyFill(9)).isFalse();
  }
}
