package dev.chunkwatch.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.producer.WatchedHdfFile;
import dev.chunkwatch.producer.WatchedStore;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Objects;

/**
 * The demo's jobs, each run in a JVM of its own. Each prints a line and pauses where a fault can be
 * caused, and continues when its input ends.
 */
public final class DemoWriters {
  static final String PAUSED = "cue";
  private static final int CHUNKS = 4;
  private static final int CHUNK_VALUES = 4096;

  /** What a writer does with its target. */
  enum Task {
    HDF5,
    ZARR,
    FIRST_HALF,
    SECOND_HALF,
    BOTH_FORMATS
  }

  private DemoWriters() {}

  public static void main(String[] arguments) throws IOException {
    Path target = Path.of(arguments[1]);
    switch (Task.valueOf(arguments[0])) {
      case HDF5 -> writeFile(target);
      case ZARR -> writeStore(target);
      case FIRST_HALF -> updateHalf(target, 0);
      case SECOND_HALF -> updateHalf(target, CHUNK_VALUES / 2);
      case BOTH_FORMATS -> {
        writeFile(Path.of(target + ".h5"));
        writeStore(Path.of(target + ".zarr"));
      }
    }
  }

  private static void writeFile(Path path) throws IOException {
    try (WatchedHdfFile file = WatchedHdfFile.write(path)) {
      float[] energy = new float[CHUNK_VALUES];
      fill(0, 0, CHUNK_VALUES, emptyChunk()).asFloatBuffer().get(energy);
      file.root().putDataset("energy", energy);
      pause();
    }
  }

  private static void writeStore(Path path) throws IOException {
    try (WatchedStore store = WatchedStore.open(path)) {
      store.set(new String[] {"zarr.json"}, UTF_8.encode(metadata(CHUNKS)));
      for (int chunk = 0; chunk < CHUNKS; chunk++) {
        store.set(key(chunk), fill(chunk, 0, CHUNK_VALUES, emptyChunk()));
      }
      pause();
    }
  }

  /**
   * Reads, changes and rewrites a chunk, as every Zarr library does for a region that is only part
   * of a chunk.
   */
  private static void updateHalf(Path path, int start) throws IOException {
    try (WatchedStore store = WatchedStore.open(path)) {
      ByteBuffer chunk = Objects.requireNonNullElseGet(store.get(key(0)), DemoWriters::emptyChunk);
      pause();
      store.set(key(0), fill(0, start, start + CHUNK_VALUES / 2, chunk));
    }
  }

  /**
   * The metadata of an uncompressed vector of floats. zarr-java's own arrays need a library that we
   * cannot ship.
   */
  static String metadata(int chunks) {
    return """
        {"zarr_format": 3, "node_type": "array", "shape": [%d], "data_type": "float32",
         "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [%d]}},
         "chunk_key_encoding": {"name": "default"}, "fill_value": 0,
         "codecs": [{"name": "bytes", "configuration": {"endian": "little"}}]}
        """
        .formatted(chunks * CHUNK_VALUES, CHUNK_VALUES);
  }

  private static String[] key(int chunk) {
    return new String[] {"c", Integer.toString(chunk)};
  }

  private static ByteBuffer emptyChunk() {
    return ByteBuffer.allocate(CHUNK_VALUES * Float.BYTES);
  }

  private static ByteBuffer fill(int chunk, int start, int stop, ByteBuffer values) {
    values.order(ByteOrder.LITTLE_ENDIAN);
    for (int i = start; i < stop; i++) {
      values.putFloat(i * Float.BYTES, (float) (280 + 15 * Math.sin(chunk + i / 500.0)));
    }
    return values;
  }

  private static void pause() throws IOException {
    System.out.println(PAUSED);
    System.in.readAllBytes();
  }
}
