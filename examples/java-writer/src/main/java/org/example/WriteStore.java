package org.example;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.producer.Chunkwatch;
import dev.chunkwatch.producer.StoreWatch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;

/** Writes a Zarr array with no library, and tells Chunkwatch of each file. */
public final class WriteStore {
  private static final int CHUNKS = 4;
  private static final int CHUNK_VALUES = 1024;
  private static final String METADATA =
      """
      {"zarr_format": 3, "node_type": "array", "shape": [%d], "data_type": "float64",
       "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": [%d]}},
       "chunk_key_encoding": {"name": "default"}, "fill_value": 0,
       "codecs": [{"name": "bytes", "configuration": {"endian": "little"}}]}
      """
          .formatted(CHUNKS * CHUNK_VALUES, CHUNK_VALUES);

  private WriteStore() {}

  public static void main(String[] arguments) throws IOException {
    if (arguments.length != 1) {
      System.err.println("usage: WriteStore OUT.zarr");
      System.exit(2);
    }
    Path root = Path.of(arguments[0]);
    try (StoreWatch watch = Chunkwatch.openStore(root)) {
      Files.createDirectories(root.resolve("c"));
      write(watch, root, "zarr.json", METADATA.getBytes(UTF_8));
      for (int chunk = 0; chunk < CHUNKS; chunk++) {
        write(watch, root, "c/" + chunk, values(chunk));
      }
    }
    System.out.println("wrote " + CHUNKS + " chunks to " + root);
  }

  private static void write(StoreWatch watch, Path root, String key, byte[] bytes)
      throws IOException {
    watch.chunkChanging(key, /* inPlace= */ true);
    try {
      Files.write(root.resolve(key), bytes);
    } catch (IOException e) {
      watch.writeFailed(key, e);
      throw e;
    }
    watch.chunkWritten(key, ByteBuffer.wrap(bytes));
  }

  private static byte[] values(int chunk) {
    ByteBuffer values = ByteBuffer.allocate(CHUNK_VALUES * Double.BYTES);
    values.order(ByteOrder.LITTLE_ENDIAN);
    for (int i = 0; i < CHUNK_VALUES; i++) {
      values.putDouble(Math.sqrt(chunk * CHUNK_VALUES + i));
    }
    return values.array();
  }
}
