package dev.chunkwatch.formats.zarr.codec;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.Shuffle;
import dev.chunkwatch.formats.codec.ByteShuffle;
import dev.chunkwatch.formats.codec.Decoded;
import dev.chunkwatch.formats.codec.Decompressor;
import dev.chunkwatch.formats.zarr.metadata.DataTypes;
import dev.chunkwatch.formats.zarr.metadata.MetadataJson;
import dev.chunkwatch.formats.zarr.metadata.NamedConfiguration;
import dev.chunkwatch.formats.zarr.metadata.SaturatingMath;
import dev.chunkwatch.schemas.FindingKind;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Follows a chunk through its codecs in the order of encoding, to learn the size that each step of
 * decoding must give. Steps that only rearrange values are not undone: they cannot fail.
 */
public final class CodecPipelineBuilder {
  /** The size of a chunk's bytes at some step. */
  record Size(long max, boolean exact) {
    static final Size UNKNOWN = new Size(SaturatingMath.SATURATED, false);

    boolean isBounded() {
      return exact || max != SaturatingMath.SATURATED;
    }
  }

  /** One step of decoding, and the size that it gives. */
  record Stage(Decompressor undo, Size decoded, boolean allocates) {}

  private static final int MAX_CODECS = 32;

  private final List<Stage> stages = new ArrayList<>();
  private final List<Finding> unverified = new ArrayList<>();
  private long[] shape;
  private int[] axes;
  private long itemSize;
  private Size size;
  private boolean converted;
  private Shuffle shuffle = Shuffle.NONE;
  private @Nullable ChunkContent content;

  private CodecPipelineBuilder(long[] shape, long itemSize) {
    this.shape = shape.clone();
    this.axes = IntStream.range(0, shape.length).toArray();
    this.itemSize = itemSize;
    this.size = sizeOf(SaturatingMath.product(shape), itemSize);
  }

  public static CodecPipeline of(
      long[] shape, long itemSize, String typeName, List<NamedConfiguration> codecs) throws Defect {
    if (codecs.size() > MAX_CODECS) {
      throw Defect.unverified(FindingKind.TOO_LARGE, "it has more than " + MAX_CODECS + " codecs");
    }
    CodecPipelineBuilder builder = new CodecPipelineBuilder(shape, itemSize);
    for (NamedConfiguration codec : codecs) {
      ZarrCodecs.apply(codec, builder);
    }
    return builder.finish(typeName);
  }

  long[] shape() {
    return shape.clone();
  }

  long itemSize() {
    return itemSize;
  }

  /** Whether the chunk is still an array of values, and not yet bytes that must be decoded. */
  boolean isArray() {
    return content == null && stages.isEmpty();
  }

  void transpose(int[] order) {
    long[] before = shape;
    int[] beforeAxes = axes;
    shape = Arrays.stream(order).mapToLong(i -> before[i]).toArray();
    axes = Arrays.stream(order).map(i -> beforeAxes[i]).toArray();
  }

  /** A filter that takes the bytes as items of one size and makes each an item of another. */
  void convert(long from, long to) {
    long items = size.exact() && from > 0 ? size.max() / from : SaturatingMath.product(shape);
    itemSize = to;
    converted = true;
    size = sizeOf(items, to);
  }

  /** Eight booleans to a byte, after a byte that counts the bits of padding. */
  void packBits() {
    if (!size.exact()) {
      return;
    }
    long bytes = 1 + SaturatingMath.divideUp(size.max(), Byte.SIZE);
    int padding = Math.floorMod(-size.max(), Byte.SIZE);
    size = new Size(bytes, true);
    content =
        ChunkContent.parsed(
            packed -> {
              if (packed.remaining() != bytes || packed.get(packed.position()) != padding) {
                throw Defect.damaged(
                    FindingKind.WRONG_SIZE, "the chunk holds the wrong number of bits");
              }
            });
  }

  /** A codec that turns the array into bytes of a structure that can be checked. */
  void serialize(ChunkContent structure) {
    content = structure;
    size = Size.UNKNOWN;
  }

  void compress(Decompressor undo) {
    push(new Stage(undo, size, true));
    // An upper bound on what a supported codec adds to incompressible data. base64 adds the most.
    size = new Size(SaturatingMath.plus(size.max(), size.max() / 2 + 1024), false);
  }

  void appendChecksum(Decompressor strip) {
    push(new Stage(strip, size, false));
    size = new Size(SaturatingMath.plus(size.max(), Integer.BYTES), size.exact());
  }

  /** A shuffle is undone only if a step before it needs the bytes. */
  void shuffle(int width) {
    if (isArray()) {
      converted |= !shuffle.isNone();
      shuffle = Shuffle.bytes(width);
    } else {
      Decompressor undo = (stored, limit) -> new Decoded(ByteShuffle.undo(stored, width), false);
      push(new Stage(undo, size, true));
    }
  }

  /**
   * Notes a codec that cannot be undone. It hides the codecs before it; those after it are still
   * checked.
   */
  void markUndecodable(String codec) {
    addUnverified(
        Finding.of(
            FindingKind.UNSUPPORTED_CODEC,
            Outcome.UNVERIFIED,
            "its chunks cannot be fully decoded: they use the codec " + MetadataJson.quote(codec)));
    stages.clear();
    serialize(ChunkContent.OPAQUE);
  }

  void addUnverified(Finding finding) {
    unverified.add(finding);
  }

  private void push(Stage stage) {
    if (content == null && size.exact()) {
      content = values();
    }
    stages.add(0, stage);
  }

  private ChunkContent values() {
    return ChunkContent.values(size.max(), new ValueViewer(shape(), itemSize, shuffle, converted));
  }

  private CodecPipeline finish(String typeName) {
    ChunkContent innermost =
        content == null && stages.isEmpty() && size.exact() ? values() : content;
    if (innermost == null) {
      addUnverified(
          Finding.of(
              FindingKind.UNSUPPORTED_FEATURE,
              Outcome.UNVERIFIED,
              "the size of its chunks cannot be checked: they hold the type "
                  + MetadataJson.quote(typeName)));
      innermost = ChunkContent.OPAQUE;
    }
    return new CodecPipeline(List.copyOf(stages), innermost, size, axes, List.copyOf(unverified));
  }

  private static Size sizeOf(long items, long itemSize) {
    return itemSize == DataTypes.UNSIZED
        ? Size.UNKNOWN
        : new Size(SaturatingMath.times(items, itemSize), true);
  }
}
