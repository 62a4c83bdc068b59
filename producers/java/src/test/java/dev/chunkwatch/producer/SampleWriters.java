package dev.chunkwatch.producer;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.chunkwatch.producer.Chunkwatch.Mode;
import dev.zarr.zarrjava.v3.Array;
import dev.zarr.zarrjava.v3.DataType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/** Writers, each of which a test runs in a JVM of its own and in its own folder. */
final class SampleWriters {
  private SampleWriters() {}

  public static void main(String[] arguments) throws Exception {
    switch (arguments[0]) {
      case "file" -> file();
      case "scratch" -> scratch();
      case "undecodable" -> undecodable();
      case "killed" -> killed();
      case "jhdf" -> jhdf();
      case "zarr" -> zarr();
      case "misuse" -> misuse();
      case "flood" -> flood();
      case "late" -> late();
      default -> throw new IllegalArgumentException(arguments[0]);
    }
  }

  private static void file() throws IOException {
    Path part = Path.of("link/out.part");
    ByteBuffer bytes = US_ASCII.encode("..123456789").position(2);
    try (FileWatch watch = Chunkwatch.open(part, Mode.CREATE)) {
      Files.writeString(part, "123456789");
      watch.chunkWritten(0, bytes);
      watch.flushed();
    }
    Chunkwatch.renamed(part, Files.move(part, part.resolveSibling("out.h5")));
    System.out.print(bytes.position());
  }

  private static void scratch() throws IOException {
    Path file = Path.of("link/out.h5");
    try (FileWatch watch = Chunkwatch.open(file, Mode.CREATE)) {
      Files.write(file, new byte[4096]);
      watch.resized(4096);
      watch.swmrStarted();
    }
    Files.delete(file);
    Chunkwatch.removed(file);
  }

  /** Tells of its read of one chunk, and not of the other. */
  private static void undecodable() {
    try (StoreWatch watch = Chunkwatch.openStore(Path.of("in.zarr"))) {
      watch.chunkReading("0.0");
      watch.chunkRead("0.0");
      watch.decodeFailed("0.0", "gzip", 3, new IOException("no header"));
      watch.decodeFailed("0.1", "zstd", 5, new IOException("cut short"));
    }
  }

  private static void killed() throws Exception {
    WatchedHdfFile.write(Path.of("out.h5")).root().putDataset("x", new int[] {1});
    new ProcessBuilder("sh", "-c", "kill -KILL $PPID").start().waitFor();
    Thread.currentThread().join();
  }

  private static void jhdf() {
    try (WatchedHdfFile file = WatchedHdfFile.write(Path.of("out.h5"))) {
      file.root().putDataset("x", new int[] {1, 2, 3});
    }
  }

  private static void zarr() throws Exception {
    try (WatchedStore store = WatchedStore.open(Path.of("out.zarr"))) {
      Array array =
          Array.create(
              store.resolve(),
              Array.metadataBuilder()
                  .withShape(8)
                  .withChunkShape(4)
                  .withDataType(DataType.INT32)
                  .withFillValue(0)
                  .withCodecs(codecs -> codecs.withBytes().withGzip())
                  .build());
      array.write(new long[] {0}, ints(1, 2, 3, 4, 5, 6, 7, 8));
      array.write(new long[] {1}, ints(9));
      array.write(new long[] {4}, ints(0, 0, 0, 0));
    }
  }

  private static ucar.ma2.Array ints(int... values) {
    return ucar.ma2.Array.factory(ucar.ma2.DataType.INT, new int[] {values.length}, values);
  }

  private static void misuse() {
    Thread.currentThread().interrupt();
    Chunkwatch.open(null, null).flushed();
    Chunkwatch.openStore(null).chunkWritten(null, null);
    FileWatch watch = Chunkwatch.open(Path.of("out.h5"), Mode.UPDATE);
    watch.chunkWritten(0, null);
    watch.writeFailed(new IOException("the job's own mistake"));
    watch.writeFailed(new RuntimeException(new IOException("No space left on device")));
    watch.abandon();
    watch.close();
    watch.flushed();
    System.out.print(Thread.interrupted());
  }

  /** Makes the journal's next segment a pipe that nobody reads, so that a write to it hangs. */
  private static void flood() throws Exception {
    try (FileWatch watch = Chunkwatch.open(Path.of("out.h5"), Mode.CREATE)) {
      String next = awaitJournal().toString().replace(".0.journal", ".1.journal");
      new ProcessBuilder("mkfifo", next).start().waitFor();
      for (int i = 0; i < 100_000; i++) {
        watch.chunkWritten(i, 1);
      }
      Files.delete(Path.of(next));
    }
  }

  /** Begins while a file is in the spool's place. */
  private static void late() throws Exception {
    try (FileWatch watch = Chunkwatch.open(Path.of("out.h5"), Mode.CREATE)) {
      watch.flushed();
      Files.delete(Path.of("spool"));
      awaitJournal();
    }
  }

  private static Path awaitJournal() throws Exception {
    while (true) {
      if (Files.exists(Path.of("spool/agent.log"))) {
        try (Stream<Path> files = Files.list(Path.of("spool"))) {
          return files.filter(file -> file.toString().endsWith(".journal")).findAny().orElseThrow();
        }
      }
      Thread.sleep(10);
    }
  }
}
