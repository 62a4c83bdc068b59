package dev.chunkwatch.formats.zarr.codec;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.formats.check.ChunkCheck;
import dev.chunkwatch.formats.check.ChunkReader;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.codec.ScratchBuffers;
import dev.chunkwatch.formats.zarr.metadata.ArrayMetadata;
import dev.chunkwatch.formats.zarr.metadata.MetadataJson;
import dev.chunkwatch.formats.zarr.metadata.NamedConfiguration;
import dev.chunkwatch.formats.zarr.metadata.ZarrGrid;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.zip.CRC32C;

/**
 * How an array's shards are laid out, for code that writes their indexes. An index is an offset and
 * a length for each cell of the grid.
 *
 * @param grid the inner chunks of one shard
 */
public record ShardLayout(
    ZarrGrid grid, CodecPipeline inner, boolean indexFirst, ByteOrder order, boolean checksummed) {
  /** The offset and length of a chunk that is not stored. */
  public static final long NOT_STORED = -1;

  private static final long MAX_CELLS = 1 << 20;
  private static final long MAX_CHUNK_BYTES =
      Math.min(Runtime.getRuntime().maxMemory() / 4, 1 << 30);

  /** Empty unless the array is plainly sharded, and its inner chunks can be checked in memory. */
  public static Optional<ShardLayout> of(ArrayMetadata array) throws Defect {
    NamedConfiguration codec = array.codecs().size() == 1 ? array.codecs().get(0) : null;
    if (codec == null || !codec.name().equals("sharding_indexed") || !array.grid().isRegular()) {
      return Optional.empty();
    }
    JsonNode settings = codec.settings();
    long[] shape = MetadataJson.sizes(settings.path("chunk_shape"), "chunk_shape");
    ZarrGrid grid =
        ZarrGrid.regular(
            array.grid().chunkShape(Collections.nCopies(array.grid().rank(), 0L)), shape);
    CodecPipeline inner =
        CodecPipelineBuilder.of(
            shape,
            array.itemSize(),
            array.typeName(),
            NamedConfiguration.listOf(settings.path("codecs"), "codecs"));
    List<NamedConfiguration> index =
        NamedConfiguration.listOf(settings.path("index_codecs"), "index_codecs");
    List<String> names = index.stream().map(NamedConfiguration::name).toList();
    boolean checksummed = names.equals(List.of("bytes", "crc32c"));
    if (!(checksummed || names.equals(List.of("bytes")))
        || !inner.unverified().isEmpty()
        || grid.cells() > MAX_CELLS
        || (inner.storedSize().isBounded() && inner.storedSize().max() > MAX_CHUNK_BYTES)) {
      return Optional.empty();
    }
    boolean big = index.get(0).settings().path("endian").asText().equals("big");
    return Optional.of(
        new ShardLayout(
            grid,
            inner,
            settings.path("index_location").asText().equals("start"),
            big ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN,
            checksummed));
  }

  public int cells() {
    return (int) grid.cells();
  }

  public int indexBytes() {
    return cells() * 2 * Long.BYTES + (checksummed ? Integer.BYTES : 0);
  }

  public long maxChunkBytes() {
    return Math.min(inner.storedSize().max(), MAX_CHUNK_BYTES);
  }

  /** Whether every stored chunk has {@link #maxChunkBytes}. */
  public boolean hasFixedChunks() {
    return inner.storedSize().exact();
  }

  public ByteBuffer encodeIndex(long[] entries) {
    ByteBuffer bytes = ByteBuffer.allocate(indexBytes()).order(order);
    bytes.asLongBuffer().put(entries);
    if (checksummed) {
      int length = entries.length * Long.BYTES;
      CRC32C sum = new CRC32C();
      sum.update(bytes.array(), 0, length);
      bytes.order(ByteOrder.LITTLE_ENDIAN).putInt(length, (int) sum.getValue());
    }
    return bytes;
  }

  /** Empty if the bytes fail their checksum. */
  public Optional<long[]> decodeIndex(ByteBuffer stored) {
    long[] entries = new long[2 * cells()];
    stored.slice().order(order).asLongBuffer().get(entries);
    return encodeIndex(entries).equals(stored) ? Optional.of(entries) : Optional.empty();
  }

  /** Whether these bytes are one whole inner chunk. */
  public boolean decodes(ByteBuffer stored) throws IOException {
    boolean[] sound = {true};
    try {
      inner.checkSize(stored.remaining());
      inner.check(new InMemory(stored), finding -> sound[0] &= finding.outcome() == Outcome.INTACT);
      return sound[0];
    } catch (Defect e) {
      return false;
    }
  }

  private record InMemory(ByteBuffer bytes) implements ChunkReader {
    @Override
    public long size() {
      return bytes.remaining();
    }

    @Override
    public boolean decode(long offset, long length, ChunkCheck check) throws Defect {
      try (ScratchBuffers scope = ScratchBuffers.open()) {
        return check.check(
            bytes.slice(bytes.position() + (int) offset, (int) length), MAX_CHUNK_BYTES);
      }
    }

    @Override
    public void skim(long offset, long length) {}
  }
}
