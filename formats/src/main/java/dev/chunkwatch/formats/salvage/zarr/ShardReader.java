package dev.chunkwatch.formats.salvage.zarr;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.zarr.codec.ShardLayout;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;

/** Finds the inner chunks of one shard, by its index or one after the other. */
record ShardReader(ShardLayout layout, SalvageInput shard) {
  private static final int ZSTD_MAGIC = 0xfd2fb528;
  private static final short GZIP_MAGIC = (short) 0x8b1f;
  private static final int GZIP_HEADER = 10;
  private static final int GZIP_TRAILER = 8;
  private static final int BLOSC_HEADER = 16;

  /** The bytes of one inner chunk. */
  record Extent(long offset, long length) {}

  /** Empty if the shard has no index that can be believed. */
  Optional<long[]> index() {
    int bytes = layout.indexBytes();
    if (shard.size() < bytes) {
      return Optional.empty();
    }
    return layout
        .decodeIndex(shard.read(layout.indexFirst() ? 0 : shard.size() - bytes, bytes))
        .filter(entries -> layout.checksummed() || isPlausible(entries));
  }

  boolean decodes(Extent chunk) throws IOException {
    return chunk.length() > 0
        && chunk.length() <= layout.maxChunkBytes()
        && shard.holds(chunk.offset(), chunk.length())
        && layout.decodes(shard.read(chunk.offset(), chunk.length()));
  }

  /** The chunks from the start, up to the first that does not decode. */
  List<Extent> carve() throws IOException {
    long at = layout.indexFirst() ? layout.indexBytes() : 0;
    long end = shard.size();
    if (layout.hasFixedChunks()
        && !layout.indexFirst()
        && (end - layout.indexBytes()) % layout.maxChunkBytes() == 0) {
      // A damaged index would pass for uncompressed values.
      end -= layout.indexBytes();
    }
    List<Extent> found = new ArrayList<>();
    // One more than fit shows that some are earlier versions.
    int max = layout.cells() + (layout.hasFixedChunks() ? 0 : 1);
    while (at < end && found.size() < max) {
      long length = layout.hasFixedChunks() ? layout.maxChunkBytes() : streamLength(at);
      Extent chunk = new Extent(at, length);
      if (length > 0 && !decodes(chunk)) {
        // A checksum may follow the stream.
        chunk = new Extent(at, length + Integer.BYTES);
        length = decodes(chunk) ? chunk.length() : 0;
      }
      if (length <= 0) {
        break;
      }
      found.add(chunk);
      at += length;
    }
    return found;
  }

  private boolean isPlausible(long[] entries) {
    for (int i = 0; i < entries.length; i += 2) {
      boolean absent = entries[i] == ShardLayout.NOT_STORED && entries[i + 1] == entries[i];
      boolean placed =
          entries[i] >= 0
              && entries[i + 1] > 0
              && entries[i + 1] <= layout.maxChunkBytes()
              && (!layout.hasFixedChunks() || entries[i + 1] == layout.maxChunkBytes());
      if (!absent && !placed) {
        return false;
      }
    }
    return true;
  }

  /** The length of the zstd, gzip or Blosc stream that starts here, or 0. */
  private long streamLength(long offset) {
    for (long window = 4096; ; window *= 4) {
      ByteBuffer bytes = shard.read(offset, Math.min(window, layout.maxChunkBytes()));
      long length = streamLength(bytes);
      if (length > 0 || bytes.limit() < window) {
        return length;
      }
    }
  }

  private long streamLength(ByteBuffer bytes) {
    if (bytes.limit() >= Integer.BYTES && bytes.getInt(0) == ZSTD_MAGIC) {
      try {
        return Math.max(
            0, Zstd.findFrameCompressedSize(bytes.array(), bytes.arrayOffset(), bytes.limit()));
      } catch (ZstdException e) {
        return 0;
      }
    } else if (bytes.limit() < BLOSC_HEADER) {
      return 0;
    }
    return bytes.getShort(0) == GZIP_MAGIC ? gzipLength(bytes) : Math.max(0, bytes.getInt(12));
  }

  private long gzipLength(ByteBuffer bytes) {
    Inflater inflater = new Inflater(true);
    try {
      inflater.setInput(bytes.position(GZIP_HEADER));
      byte[] ignored = new byte[16 << 10];
      int produced;
      do {
        produced = inflater.inflate(ignored);
      } while (produced > 0 && inflater.getBytesWritten() <= layout.maxChunkBytes());
      return inflater.finished() ? GZIP_HEADER + inflater.getBytesRead() + GZIP_TRAILER : 0;
    } catch (DataFormatException e) {
      return 0;
    } finally {
      inflater.end();
    }
  }
}
