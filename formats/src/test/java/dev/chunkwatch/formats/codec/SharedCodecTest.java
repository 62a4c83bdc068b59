package dev.chunkwatch.formats.codec;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.formats.hdf5.filter.Filter;
import java.util.List;
import org.junit.jupiter.api.Test;

class SharedCodecTest {
  @Test
  void noTwoShareANumberOrAName() {
    assertThat(SharedCodec.ALL).extracting(SharedCodec::filterId).doesNotHaveDuplicates();
    assertThat(SharedCodec.ALL).extracting(SharedCodec::zarrName).doesNotHaveDuplicates();
  }

  @Test
  void eachIsAFilterOfHdf5() {
    assertThat(SharedCodec.ALL)
        .isNotEmpty()
        .allMatch(codec -> new Filter(codec.filterId(), "", List.of()).isSupported());
    assertThat(new Filter(0, "", List.of()).isSupported()).isFalse();
  }
}
