package dev.chunkwatch.revalidator.check;

import static dev.chunkwatch.revalidator.RevalidatorFixtures.config;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.flip;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.key;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.page;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.pages;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.request;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.store;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.write;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.formats.storage.ReadGuard;
import dev.chunkwatch.revalidator.RevalidatorFixtures;
import dev.chunkwatch.revalidator.digests.DigestPages;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Counts what a routine check asks of the file system. */
class ListingsTest {
  private static final long HEAP = 256 << 20;

  @TempDir Path root;

  private final Map<Path, Integer> listings = new ConcurrentHashMap<>();
  private final Map<Path, Integer> lookUps = new ConcurrentHashMap<>();
  private final ReadGuard counter =
      new ReadGuard() {
        @Override
        public void reach(Path path) {
          lookUps.merge(path, 1, Integer::sum);
        }

        @Override
        public <T> T open(Path path, Opener<T> opener) throws IOException {
          return opener.open(path);
        }

        @Override
        public DirectoryStream<Path> list(Path folder) throws IOException {
          listings.merge(folder, 1, Integer::sum);
          return ReadGuard.super.list(folder);
        }
      };

  @ParameterizedTest
  @ValueSource(ints = {50, 2100})
  void eachFolderIsListedTwice(int chunks) throws Exception {
    flip(store(root, chunks).resolve("a/7"), 0);

    Verdict verdict = check(HEAP, chunks, () -> {});

    assertThat(verdict.getMismatched().getNames()).containsExactly("a/7");
    assertThat(verdict.getChanged()).isFalse();
    assertThat(listings).isEqualTo(Map.of(root, 2, root.resolve("a"), 2));
    // The first look at a large store, the sample for the fingerprint and the mismatch add some.
    assertThat(lookUps.values().stream().mapToLong(count -> count).sum())
        .isLessThan(2L * chunks + (chunks > FirstLook.MAX_FILES ? FirstLook.MAX_FILES : 0) + 50);
  }

  @Test
  void aFolderThatMemoryCannotHoldIsListedAgain() throws Exception {
    store(root, 1500);

    Verdict verdict = check(3 << 20, 0, () -> {});

    assertThat(verdict.getChunks()).isEqualTo(1500);
    assertThat(listings.get(root)).isEqualTo(2);
    assertThat(listings.get(root.resolve("a"))).isGreaterThan(2);
  }

  @Test
  void aChunkThatComesAfterTheFirstLookMakesItChanged() throws Exception {
    Files.delete(store(root, 50).resolve("a/7"));

    Verdict verdict =
        check(HEAP, 50, () -> Files.write(root.resolve("a/7"), RevalidatorFixtures.bytes(7)));

    assertThat(verdict.getChanged()).isTrue();
  }

  private interface Step {
    void run() throws IOException;
  }

  private Verdict check(long heap, int chunks, Step meanwhile) throws Exception {
    RequestHandler handler = new RequestHandler(config(0), heap).guardedBy(counter);
    Object[] writes = IntStream.range(0, chunks).mapToObj(i -> write("a/" + i, i, 1, 6)).toArray();
    try (DigestPages pages = pages(page("writer", writes))) {
      FirstLook look = handler.firstLook(key(root));
      meanwhile.run();
      return handler.verdict(key(root), request("id", 4L << 30, 1, "job"), pages, look);
    }
  }
}
