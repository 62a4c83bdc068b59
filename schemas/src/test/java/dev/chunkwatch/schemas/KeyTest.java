package dev.chunkwatch.schemas;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KeyTest {
  @Test
  void aLocalTargetNamesItsHost() {
    Key key = Key.parse("target:node1:/tmp/a:b\n.h5");

    assertThat(key).isEqualTo(Key.target("node1", "/tmp/a:b\n.h5"));
    assertThat(key.host()).isEqualTo("node1");
    assertThat(key.path()).isEqualTo("/tmp/a:b\n.h5");
  }

  @Test
  void aSharedTargetNamesNone() {
    Key key = Key.target(null, "/scratch/a.h5");

    assertThat(key).hasToString("target::/scratch/a.h5");
    assertThat(key.host()).isNull();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "file:/a", "target:/a", "target:node1:a", "jobs:a", "job:a\0b"})
  void otherTextIsRefused(String text) {
    assertThatIllegalArgumentException().isThrownBy(() -> Key.parse(text));
  }
}
