package dev.chunkwatch.streams;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.streams.engine.Detector;
import org.junit.jupiter.api.Test;

class RulesTest {
  @Test
  void theKindsThatUsersMayNameAreThoseOfTheDetectors() {
    assertThat(Rules.DETECTORS)
        .extracting(Detector::kind)
        .containsExactlyInAnyOrder(AlertKind.values());
  }
}
