package dev.chunkwatch.revalidator.digests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.formats.Verifier;
import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.workers.ResourceLimits;
import dev.chunkwatch.revalidator.RevalidatorFixtures;
import dev.chunkwatch.revalidator.check.RequestHandler;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each check runs in a JVM with a 256 MB heap. */
class ManyChunksTest {
  private static final int PAGE = 1000;

  /** A million files take minutes to make: ask for them with -Dchunkwatch.files=1000000. */
  private static final int FILES = Integer.getInteger("chunkwatch.files", 10_000);

  @TempDir Path folder;

  @Test
  void oneFlippedBitIsFoundAmongAMillionChunksOfAFile() {
    String program =
        """
        import h5py, numpy
        with h5py.File("f.h5", "w") as f:
            a = f.create_dataset("a", (1_000_000,), "i8", chunks=(1,))
            for start in range(0, 1_000_000, 1000):
                a[start : start + 1000] = numpy.arange(start, start + 1000)
        """;
    Python.CURRENT.command("-c", program).in(folder).output();

    assertThat(compare(folder.resolve("f.h5"))).isEqualTo("[a/777] 7999992 of 8000000");
  }

  @Test
  void oneFlippedBitIsFoundAmongTheManyFilesOfAStore() throws Exception {
    Files.writeString(
        folder.resolve(".zarray"),
        """
        {"zarr_format": 2, "shape": [%d], "chunks": [1], "dtype": "|u1", "order": "C",
         "compressor": null, "filters": null, "fill_value": 0}
        """
            .formatted(FILES));
    for (int i = 0; i < FILES; i++) {
      Files.write(folder.resolve(Integer.toString(i)), new byte[] {(byte) i});
    }

    assertThat(compare(folder)).isEqualTo("[777] %d of %d".formatted(FILES - 1, FILES));
  }

  private static String compare(Path target) {
    Path java = Path.of(System.getProperty("java.home"), "bin", "java");
    return Command.of(java, "-Xmx256m", "-XX:+UseSerialGC", "-XX:+ExitOnOutOfMemoryError")
        .with("-cp", System.getProperty("java.class.path"), ManyChunksTest.class.getName(), target)
        .within(Duration.ofMinutes(10))
        .output();
  }

  /** Takes a target's digests, repeated up to a million, and then damages one chunk of it. */
  public static void main(String[] arguments) throws Exception {
    Path target = Path.of(arguments[0]);
    DigestPages pages = new DigestPages(new DigestPageStore());
    List<Object> page = new ArrayList<>();
    List<Chunk> victim = new ArrayList<>();
    int repeats = Files.isDirectory(target) ? Math.max(1, 1_000_000 / FILES) : 1;
    VerifyOptions digesting =
        VerifyOptions.DEFAULT.withListener(
            (chunk, crc32c, findings) -> {
              for (int i = 1; i <= repeats; i++) {
                int digest = i == repeats ? crc32c : i;
                page.add(
                    chunk.key() == null
                        ? new RangeWrite(chunk.offset(), chunk.length(), digest, false)
                        : new ChunkWrite(
                            chunk.key(), chunk.length(), digest, false, 0L, 0L, 0L, null));
                if (page.size() == PAGE) {
                  pages.add(RevalidatorFixtures.page("w", page.toArray()));
                  page.clear();
                }
              }
              if (chunk.position().equals(List.of(777L))) {
                victim.add(chunk);
              }
              return false;
            });
    new Verifier(ResourceLimits.ofThisMachine()).verify(target, digesting);
    Chunk chunk = victim.get(0);
    RevalidatorFixtures.flip(
        chunk.key() == null ? target : target.resolve(chunk.key()), chunk.offset());

    var request = RevalidatorFixtures.request("id", null, pages.changes() / PAGE, null);
    Verdict verdict =
        new RequestHandler(RevalidatorFixtures.config(0))
            .verdict(RevalidatorFixtures.key(target), request, pages);

    System.out.printf(
        "%s %d of %d",
        verdict.getMismatched().getNames(), verdict.getMatchedBytes(), verdict.getBytes());
  }
}
