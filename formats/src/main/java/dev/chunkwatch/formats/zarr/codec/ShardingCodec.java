package dev.chunkwatch.formats.zarr.codec;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.formats.check.ChunkCheck;
import dev.chunkwatch.formats.check.ChunkReader;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.Piece;
import dev.chunkwatch.formats.codec.Decoded;
import dev.chunkwatch.formats.zarr.metadata.MetadataJson;
import dev.chunkwatch.formats.zarr.metadata.NamedConfiguration;
import dev.chunkwatch.formats.zarr.metadata.Regions;
import dev.chunkwatch.formats.zarr.metadata.SaturatingMath;
import dev.chunkwatch.formats.zarr.metadata.ZarrGrid;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * The {@code sharding_indexed} codec: inner chunks, and at either end an index of their offsets and
 * lengths. It is read a piece at a time, so a shard may be of any size.
 */
final class ShardingCodec implements ChunkContent {
  private static final int ENTRY_BYTES = 16;
  private static final long NOT_STORED = -1;

  private final ZarrGrid grid;
  private final CodecPipeline inner;
  private final CodecPipeline index;
  private final ByteOrder indexOrder;
  private final boolean indexFirst;

  private ShardingCodec(
      ZarrGrid grid,
      CodecPipeline inner,
      CodecPipeline index,
      ByteOrder order,
      boolean indexFirst) {
    this.grid = grid;
    this.inner = inner;
    this.index = index;
    this.indexOrder = order;
    this.indexFirst = indexFirst;
  }

  static void apply(JsonNode settings, CodecPipelineBuilder builder) throws Defect {
    long[] shape = builder.shape();
    long[] innerShape = MetadataJson.sizes(settings.path("chunk_shape"), "chunk_shape");
    ZarrGrid grid = ZarrGrid.regular(shape, innerShape);
    for (int i = 0; i < shape.length; i++) {
      if (innerShape[i] == 0 || shape[i] % innerShape[i] != 0) {
        throw MetadataJson.invalid("its inner chunks do not divide its shards evenly");
      }
    }
    CodecPipeline inner =
        CodecPipelineBuilder.of(
            innerShape,
            builder.itemSize(),
            "of its shards",
            NamedConfiguration.listOf(settings.path("codecs"), "codecs"));
    List<NamedConfiguration> indexCodecs =
        NamedConfiguration.listOf(settings.path("index_codecs"), "index_codecs");
    if (!indexCodecs.get(0).name().equals("bytes")) {
      builder.markUndecodable(indexCodecs.get(0).name());
      return;
    }
    CodecPipeline index =
        CodecPipelineBuilder.of(new long[] {grid.cells(), 2}, Long.BYTES, "uint64", indexCodecs);
    inner.unverified().forEach(builder::addUnverified);
    index.unverified().forEach(builder::addUnverified);
    if (!index.storedSize().exact()) {
      builder.markUndecodable(indexCodecs.get(indexCodecs.size() - 1).name());
      return;
    }
    boolean big = indexCodecs.get(0).settings().path("endian").asText().equals("big");
    boolean first = MetadataJson.choice(settings, "index_location", "end", "start").equals("start");
    builder.serialize(
        new ShardingCodec(
            grid, inner, index, big ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN, first));
  }

  @Override
  public long workingBytes() {
    return SaturatingMath.plus(
        inner.workingBytes(SaturatingMath.SATURATED), index.storedSize().max());
  }

  @Override
  public void checkSize(long size) throws Defect {
    if (size < index.storedSize().max()) {
      throw Defect.damaged(
          FindingKind.TRUNCATED, "the shard has " + size + " bytes, fewer than its index");
    }
  }

  @Override
  public long check(ChunkReader stored, Consumer<Finding> findings) throws Defect, IOException {
    return check(stored, Piece.UNSEEN, findings);
  }

  @Override
  public long check(ChunkReader stored, Piece piece, Consumer<Finding> findings)
      throws Defect, IOException {
    long indexBytes = index.storedSize().max();
    ShardIndex entries = new ShardIndex();
    boolean indexVouched =
        stored.decode(indexFirst ? 0 : stored.size() - indexBytes, indexBytes, entries);
    long vouched = indexVouched ? indexBytes : 0;
    reportAbsent(entries, piece, findings);
    for (int cell : entries.storedInFileOrder()) {
      Consumer<Finding> placed = finding -> findings.accept(place(cell, finding));
      try {
        InnerChunkReader window =
            InnerChunkReader.of(stored, entries.offset(cell), entries.length(cell));
        inner.checkSize(window.size());
        Piece part = piece.isWanted() ? piece.part(grid.region(grid.position(cell))) : piece;
        vouched += inner.check(window, part, placed);
      } catch (Defect e) {
        placed.accept(e.finding());
      }
    }
    return vouched;
  }

  private void reportAbsent(ShardIndex entries, Piece piece, Consumer<Finding> findings) {
    int runStart = 0;
    for (int cell = 0; cell <= entries.size(); cell++) {
      if (cell == entries.size() || entries.isStored(cell)) {
        for (ZarrGrid.Box box :
            runStart < cell ? grid.boxes(runStart, cell) : List.<ZarrGrid.Box>of()) {
          piece.part(box.region()).absent(grid.chunkShape(box.first()));
          String detail =
              "inner chunks of "
                  + Finding.THIS_SHARD
                  + " are not stored and read as the fill value";
          findings.accept(
              Finding.of(FindingKind.ABSENT_CHUNKS, Outcome.INTACT, detail).covering(box.region()));
        }
        runStart = cell + 1;
      }
    }
  }

  private Finding place(int cell, Finding finding) {
    List<Long> position = grid.position(cell);
    Finding placed = finding.covering(Regions.within(grid.region(position), finding.region()));
    return finding.kind().equals(FindingKind.ABSENT_CHUNKS)
        ? placed
        : placed.saying("in inner chunk " + position + ", " + finding.detail());
  }

  /** A shard's index, which is filled by checking its bytes. */
  private final class ShardIndex implements ChunkCheck {
    private long[] entries = {};

    @Override
    public long workingBytes() {
      return SaturatingMath.times(grid.cells(), 2 * ENTRY_BYTES);
    }

    @Override
    public boolean check(ByteBuffer stored) throws Defect {
      try {
        Decoded decoded = index.decode(stored, 0);
        entries = new long[decoded.bytes().remaining() / Long.BYTES];
        decoded.bytes().slice().order(indexOrder).asLongBuffer().get(entries);
        return decoded.vouched();
      } catch (Defect e) {
        throw new Defect(e.finding().saying("in the shard's index, " + e.finding().detail()));
      }
    }

    int size() {
      return entries.length / 2;
    }

    long offset(int cell) {
      return entries[2 * cell];
    }

    long length(int cell) {
      return entries[2 * cell + 1];
    }

    boolean isStored(int cell) {
      return offset(cell) != NOT_STORED || length(cell) != NOT_STORED;
    }

    /** Writers lay inner chunks out in any order, and file systems read best in theirs. */
    int[] storedInFileOrder() {
      return IntStream.range(0, size())
          .filter(this::isStored)
          .boxed()
          .sorted(Comparator.comparingLong(this::offset))
          .mapToInt(cell -> cell)
          .toArray();
    }
  }

  /** One inner chunk's bytes. */
  private record InnerChunkReader(ChunkReader shard, long start, long size) implements ChunkReader {
    static InnerChunkReader of(ChunkReader shard, long start, long size) throws Defect {
      if (start < 0 || size < 0 || size > shard.size() - start) {
        throw Defect.damaged(FindingKind.TRUNCATED, "the index points past the end of the shard");
      }
      return new InnerChunkReader(shard, start, size);
    }

    @Override
    public boolean decode(long offset, long length, ChunkCheck check) throws Defect, IOException {
      return shard.decode(start + offset, length, check);
    }

    @Override
    public void skim(long offset, long length) throws IOException {
      shard.skim(start + offset, length);
    }

    @Override
    public void show(long offset, int length, Consumer<ByteBuffer> viewer) throws IOException {
      shard.show(start + offset, length, viewer);
    }
  }
}
