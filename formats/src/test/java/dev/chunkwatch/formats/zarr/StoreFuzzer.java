package dev.chunkwatch.formats.zarr;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.ChunkCheck;
import dev.chunkwatch.formats.check.ChunkReader;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.PiecewiseCheck;
import dev.chunkwatch.formats.check.StoreInspection;
import dev.chunkwatch.formats.netcdf3.Netcdf3Checker;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.storage.SourceOpener;
import dev.chunkwatch.formats.storage.StorageEntry;
import dev.chunkwatch.schemas.FindingKind;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Jazzer's target. An input is a NetCDF-3 file, or else a Zarr array: its metadata, a zero byte,
 * and the bytes of its first chunk. Anything thrown, and any read outside those bytes, is a bug.
 */
public final class StoreFuzzer {
  private static final int MEMORY = 1 << 20;
  private static final Set<String> FIRST_KEYS = Set.of("0.0", "c.0.0", "0/0", "c/0/0");

  private StoreFuzzer() {}

  public static void fuzzerTestOneInput(byte[] input) throws IOException {
    Bytes all = new Bytes(input);
    if (Netcdf3Checker.recognises(all)) {
      Netcdf3Checker.check(all, new Direct());
      return;
    }
    int zero = new String(input, StandardCharsets.ISO_8859_1).indexOf(0);
    byte[] metadata = Arrays.copyOf(input, zero < 0 ? input.length : zero);
    Map<String, byte[]> files = new HashMap<>();
    files.put(
        new String(metadata, UTF_8).contains("node_type") ? "zarr.json" : ".zarray", metadata);
    FIRST_KEYS.forEach(key -> files.put(key, Arrays.copyOfRange(input, zero + 1, input.length)));
    StoreWalk.walk(new Memory(files, ""), false, new Direct());
  }

  private record Memory(Map<String, byte[]> files, String identity) implements StorageEntry.Folder {
    @Override
    public void list(Consumer<String> names) {
      files.keySet().stream()
          .filter(key -> key.startsWith(identity))
          .map(key -> key.substring(identity.length()).replaceFirst("/.*", ""))
          .distinct()
          .forEach(names);
    }

    @Override
    public StorageEntry child(String name) {
      byte[] file = files.get(identity + name);
      if (file != null) {
        return new StorageEntry.File(file.length, () -> new Bytes(file));
      }
      String prefix = identity + name + "/";
      return files.keySet().stream().anyMatch(key -> key.startsWith(prefix))
          ? new Memory(files, prefix)
          : null;
    }
  }

  private static final class Bytes implements ByteSource, ChunkReader {
    private final byte[] bytes;

    Bytes(byte[] bytes) {
      this.bytes = bytes;
    }

    @Override
    public long size() {
      return bytes.length;
    }

    @Override
    public void read(long offset, ByteBuffer into) {
      into.put(bytes, Math.toIntExact(offset), into.remaining());
    }

    @Override
    public boolean decode(long offset, long length, ChunkCheck check) throws Defect {
      skim(offset, length);
      if (check.workingBytes() > MEMORY) {
        throw Defect.unverified(FindingKind.TOO_LARGE, "too large");
      }
      return check.check(ByteBuffer.wrap(bytes, (int) offset, (int) length), MEMORY);
    }

    @Override
    public void skim(long offset, long length) {
      Objects.checkFromIndexSize(offset, length, size());
    }

    @Override
    public void close() {}
  }

  /** Checks at once, and hides no exception as the real inspection would. */
  private static final class Direct implements StoreInspection {
    @Override
    public void check(Chunk chunk, SourceOpener file, PiecewiseCheck check) {
      try {
        check.checkSize(chunk.length());
        check.check((Bytes) file.open(), this::report);
      } catch (Defect e) {
        report(e.finding());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }

    @Override
    public void check(Chunk chunk, ByteSource source, ChunkCheck check) {
      throw new AssertionError("neither format decodes within a file");
    }

    @Override
    public void read(Chunk chunk, ByteSource source) {
      ((Bytes) source).skim(chunk.offset(), chunk.length());
    }

    @Override
    public void report(Finding finding) {
      if (finding.region() != null
          && finding.region().stream()
              .anyMatch(range -> range.start() < 0 || range.stop() < range.start())) {
        throw new AssertionError(finding);
      }
    }

    @Override
    public void absent(Finding run) {
      report(run);
    }

    @Override
    public ByteSource open(SourceOpener file) throws IOException {
      return file.open();
    }

    @Override
    public ByteSource open(Location file) {
      throw new AssertionError("neither format refers to other files");
    }

    @Override
    public void foundArray() {}

    @Override
    public void foundDocument(String key, byte[] content) {}

    @Override
    public void closeAtEnd(Closeable resource) {}
  }
}
