package dev.chunkwatch.formats.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.ZstdCompressCtx;
import com.scalableminds.bloscjava.Blosc.Compressor;
import com.scalableminds.bloscjava.Blosc.Shuffle;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Outcome;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.GZIPOutputStream;
import net.jpountz.lz4.LZ4Factory;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.tukaani.xz.LZMA2Options;
import org.tukaani.xz.LZMAOutputStream;
import org.tukaani.xz.XZOutputStream;

class DecompressorTest {
  private static final byte[] DATA = data();

  record Sample(String name, Decompressor codec, ByteBuffer stored, boolean checksummed) {
    @Override
    public String toString() {
      return name;
    }
  }

  static List<Sample> samples() throws IOException {
    return List.of(
        sample("zlib", Decompressor.ZLIB, through(DeflaterOutputStream::new), true),
        sample("gzip", Decompressor.GZIP, through(GZIPOutputStream::new), true),
        sample("zstd", Decompressor.ZSTD, zstd(false), false),
        sample("zstd with a checksum", Decompressor.ZSTD, zstd(true), true),
        sample(
            "blosc",
            Decompressor.BLOSC,
            com.scalableminds.bloscjava.Blosc.compress(DATA, 4),
            false),
        sample(
            "lz4",
            Decompressor.LZ4_BLOCK,
            LZ4Factory.safeInstance().fastCompressor().compress(DATA),
            false),
        sample("bzip2", Decompressor.BZIP2, through(BZip2CompressorOutputStream::new), true),
        sample(
            "xz",
            Decompressor.XZ,
            through(to -> new XZOutputStream(to, new LZMA2Options(0))),
            true),
        sample(
            "lzma",
            Decompressor.LZMA,
            through(to -> new LZMAOutputStream(to, new LZMA2Options(0), -1)),
            false));
  }

  @ParameterizedTest
  @MethodSource("samples")
  void decodesFromTheMiddleOfAnArrayAndSaysWhetherAChecksumVouched(Sample sample) throws Defect {
    Decoded decoded = sample.codec().decode(sample.stored(), DATA.length + 100);

    assertThat(decoded.bytes()).isEqualTo(ByteBuffer.wrap(DATA));
    assertThat(decoded.vouched()).isEqualTo(sample.checksummed());
  }

  @ParameterizedTest
  @MethodSource("samples")
  void outputPastTheLimitIsDamage(Sample sample) {
    assertDamaged(sample.codec(), sample.stored(), DATA.length - 1);
  }

  @ParameterizedTest
  @MethodSource("samples")
  void aCutStreamIsDamage(Sample sample) {
    ByteBuffer stored = sample.stored();
    assertDamaged(sample.codec(), stored.slice().limit(stored.remaining() - 3), DATA.length);
    assertDamaged(sample.codec(), stored.slice().limit(0), DATA.length);
  }

  @Test
  void oneFrameWithoutAChecksumLeavesTheWholeUnvouched() throws Defect {
    ByteBuffer frames = ByteBuffer.allocate(DATA.length).put(zstd(true)).put(zstd(false)).flip();

    Decoded decoded = Decompressor.ZSTD.decode(frames, 2 * DATA.length);

    assertThat(decoded.bytes().remaining()).isEqualTo(2 * DATA.length);
    assertThat(decoded.vouched()).isFalse();
  }

  @Test
  void gzipMembersFollowOneAnother() throws Exception {
    byte[] member = through(GZIPOutputStream::new);
    ByteBuffer members = ByteBuffer.allocate(2 * member.length + 5).put(member).put(member).clear();

    assertThat(Decompressor.GZIP.decode(members, 2 * DATA.length).bytes().remaining())
        .isEqualTo(2 * DATA.length);
  }

  @ParameterizedTest
  @EnumSource(Compressor.class)
  void bloscForSizeAgreesWithTheLibraryOnEveryChangedChunk(Compressor compressor) {
    byte[] healthy =
        com.scalableminds.bloscjava.Blosc.compress(
            DATA, 4, compressor, 5, Shuffle.BYTE_SHUFFLE, 2048);
    assertThat(outcome(Decompressor.BLOSC_FOR_SIZE, healthy)).isEqualTo(DATA.length);
    Random random = new Random(1);
    for (int i = 0; i < 2000; i++) {
      byte[] changed = healthy.clone();
      int at = random.nextInt(i % 2 == 0 ? 40 : changed.length);
      changed[at] ^= (byte) (1 << random.nextInt(8));

      assertThat(outcome(Decompressor.BLOSC_FOR_SIZE, changed))
          .as("byte %d", at)
          .isEqualTo(outcome(Decompressor.BLOSC, changed));
    }
  }

  @Test
  void bloscForSizeLeavesTheShuffleInPlace() throws Defect {
    int size = 8 << 20;
    byte[] stored =
        com.scalableminds.bloscjava.Blosc.compress(
            new byte[size], 4, Compressor.LZ4, 5, Shuffle.BYTE_SHUFFLE, 2048);

    Decoded decoded = Decompressor.BLOSC_FOR_SIZE.decode(ByteBuffer.wrap(stored), size);

    assertThat(decoded.size()).isEqualTo(size);
    assertThat(decoded.isKept()).isTrue();
    assertThat(decoded.shuffle().width()).isEqualTo(4);
  }

  private static Object outcome(Decompressor codec, byte[] stored) {
    try {
      return codec.decode(ByteBuffer.wrap(stored), DATA.length).size();
    } catch (Defect e) {
      return e.finding();
    }
  }

  private static void assertDamaged(Decompressor codec, ByteBuffer stored, int limit) {
    assertThatThrownBy(() -> codec.decode(stored, limit))
        .isInstanceOfSatisfying(
            Defect.class, e -> assertThat(e.finding().outcome()).isEqualTo(Outcome.DAMAGED));
  }

  private static Sample sample(String name, Decompressor codec, byte[] stored, boolean summed) {
    byte[] padded = new byte[stored.length + 20];
    Arrays.fill(padded, (byte) 7);
    System.arraycopy(stored, 0, padded, 10, stored.length);
    ByteBuffer buffer = ByteBuffer.wrap(padded, 4, stored.length + 6).slice().position(6);
    return new Sample(name, codec, buffer, summed);
  }

  private interface Encoder {
    OutputStream into(OutputStream stored) throws IOException;
  }

  private static byte[] through(Encoder encoder) throws IOException {
    var stored = new ByteArrayOutputStream();
    try (OutputStream out = encoder.into(stored)) {
      out.write(DATA);
    }
    return stored.toByteArray();
  }

  private static byte[] zstd(boolean checksum) {
    try (var context = new ZstdCompressCtx()) {
      return context.setChecksum(checksum).compress(DATA);
    }
  }

  private static byte[] data() {
    ByteBuffer numbers = ByteBuffer.allocate(40_000);
    for (int i = 0; numbers.hasRemaining(); i++) {
      numbers.putInt(i / 7);
    }
    return numbers.array();
  }
}
