package dev.chunkwatch.cli.roles;

import static org.assertj.core.api.Assertions.assertThat;
import static picocli.CommandLine.populateCommand;

import org.junit.jupiter.api.Test;

class HttpOptionsTest {
  @Test
  void eitherFlagAsksToListenEvenWithItsDefaultValue() {
    assertThat(populateCommand(new HttpOptions()).isGiven()).isFalse();
    assertThat(populateCommand(new HttpOptions(), "--http-host=127.0.0.1").isGiven()).isTrue();
    assertThat(populateCommand(new HttpOptions(), "--http-port=0").isGiven()).isTrue();
  }
}
