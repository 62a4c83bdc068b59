package dev.chunkwatch.formats.codec;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import org.junit.jupiter.api.Test;

class Fletcher32Test {
  @Test
  void anOddLastByteIsPaddedWithZeroAndNotWithWhatFollows() {
    ByteBuffer bytes = ByteBuffer.wrap("..abcde..".getBytes(US_ASCII)).slice(1, 6).position(1);

    assertThat(Fletcher32.of(bytes)).isEqualTo(0x4ff029c7);
    assertThat(bytes.remaining()).isEqualTo(5);
  }

  @Test
  void theLargestWordsOverflowNoSum() {
    byte[] ones = new byte[5 << 20];
    Arrays.fill(ones, (byte) 0xff);

    assertThat(Fletcher32.of(ByteBuffer.wrap(ones))).isEqualTo(0xffffffff);
  }
}
