package dev.chunkwatch.formats.codec;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;

class ByteShuffleTest {
  @Test
  void bytesAfterTheLastWholeElementKeepTheirPlace() {
    byte[] array = {9, 9, 0, 3, 1, 4, 2, 5, 6, 7, 9};
    ByteBuffer shuffled = ByteBuffer.wrap(array).slice(1, 9).position(1);

    assertThat(ByteShuffle.undo(shuffled, 3))
        .isEqualTo(ByteBuffer.wrap(new byte[] {0, 1, 2, 3, 4, 5, 6, 7}));
    assertThat(ByteShuffle.undo(shuffled, 100)).isEqualTo(shuffled);
  }
}
