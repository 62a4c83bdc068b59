package dev.chunkwatch.capture;

import static dev.chunkwatch.journal.Entry.Access.CREATE;
import static dev.chunkwatch.journal.Entry.Access.READ;
import static dev.chunkwatch.journal.Entry.Format.ZARR;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Zarr stores, written by zarr-python 2 and 3 and by TensorStore. */
class StoresTest extends CaptureTestBase {
  private Command stores(Python python, String scenario) {
    return python.command(source("stores.py"), scenario).in(out);
  }

  private List<Entry.ChunkWritten> chunks() {
    return all(Entry.ChunkWritten.class).stream()
        .filter(chunk -> chunk.key().matches(".*\\d"))
        .toList();
  }

  /** The targets that remain after all renames and removals. */
  private List<String> standing() {
    List<String> roots = new ArrayList<>();
    for (Entry entry : all(Entry.class)) {
      if (entry instanceof Entry.Opened opened && !roots.contains(opened.path())) {
        roots.add(opened.path());
      } else if (entry instanceof Entry.Removed removed) {
        roots.remove(removed.path());
      } else if (entry instanceof Entry.Renamed renamed && roots.remove(renamed.from())) {
        roots.add(renamed.to());
      }
    }
    return roots;
  }

  @ParameterizedTest
  @CsvSource({"CURRENT, a/b/x/c/", "OLD, a/b/x/"})
  void aStoreIsOneTargetThroughItsWholeLife(Python python, String array) {
    captured(stores(python, "life")).output();

    assertThat(standing()).containsExactly(path("t.zarr"));
    assertThat(only(Entry.Renamed.class, Entry.Removed.class))
        .endsWith(
            new Entry.Renamed(ZARR, false, path("s.zarr"), path("t.zarr")),
            new Entry.Removed(false, path("u.zarr")));
    assertThat(chunks())
        .filteredOn("handle", 1)
        .allMatch(chunk -> chunk.digested() && !chunk.inPlace())
        .extracting("key")
        .containsExactlyInAnyOrder(array + 0, array + 1, array + 0);
    assertThat(all(Entry.ChunkRemoved.class))
        .filteredOn("handle", 1)
        .extracting("key")
        .containsExactly(array + 1);
    assertThat(all(Entry.ChunkWritten.class))
        .noneMatch(chunk -> chunk.key().matches(".*(partial|txt)"));
  }

  @Test
  void aRootMovesUpWhenTheGroupAboveItAppears() {
    shell(
            "mkdir -p s/a/b; for node in s/a/b s s/a; do echo {} > $node/zarr.json; done; echo 1 > s/a/b/0")
        .output();

    assertThat(standing()).containsExactly(path("s"));
    assertThat(chunks())
        .extracting("key", "length", "inPlace")
        .containsExactly(tuple("a/b/0", 2L, true));
  }

  @Test
  void toolsMoveAndDeleteWholeStores() {
    stores(Python.OLD, "life").output();

    shell("mv t.zarr v.zarr; rm -rf v.zarr").output();

    assertThat(all(Entry.Renamed.class))
        .containsExactly(new Entry.Renamed(ZARR, false, path("t.zarr"), path("v.zarr")));
    assertThat(all(Entry.Removed.class)).containsExactly(new Entry.Removed(false, path("v.zarr")));
    assertThat(standing()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"CURRENT, true", "CURRENT, false", "OLD, true", "OLD, false"})
  void aLoneWriterNeverSeemsToLoseAnUpdate(Python python, boolean hook) throws IOException {
    var job = captured(stores(python, "alone"));
    (hook ? job : withoutHook(job)).output();

    var rewrites = chunks().stream().filter(chunk -> chunk.basedOn() != Entry.NO_VERSION).toList();
    assertThat(rewrites).allMatch(chunk -> chunk.basedOn() == chunk.replaced());
    assertThat(rewrites).hasSizeBetween(11, hook ? 11 : 13);
    assertThat(keysWithMatchingDigests("s.zarr")).hasSizeGreaterThanOrEqualTo(3);
  }

  @ParameterizedTest
  @CsvSource({"CURRENT, threads", "CURRENT, shards", "OLD, threads"})
  void twoThreadsThatLoseAnUpdateShareAVersion(Python python, String scenario) {
    captured(stores(python, scenario)).output();

    assertThat(
            chunks().stream().map(Entry.ChunkWritten::basedOn).filter(v -> v != Entry.NO_VERSION))
        .hasSize(2)
        .containsOnly(chunks().get(chunks().size() - 1).basedOn());
  }

  @Test
  void tensorStoresLockAndRetryIsNoConflict() throws IOException {
    captured(stores(Python.CURRENT, "tensorstore")).output();

    assertThat(chunks()).hasSize(20).allMatch(chunk -> chunk.basedOn() == Entry.NO_VERSION);
    assertThat(all(Entry.Opened.class)).containsExactly(opened(1, ZARR, CREATE, "s.zarr"));
    assertThat(keysWithMatchingDigests("s.zarr")).containsExactly("c/0", "c/1", "zarr.json");
  }

  @ParameterizedTest
  @CsvSource({
    "CURRENT, 2 blosc; 2 zstd; 2 gzip; c/2 crc32c; c/2 crc32c",
    "OLD, 2 blosc; 2 zstd; 2 gzip"
  })
  void everyCodecsFailureNamesItsChunkOnceAndRaisesAsBefore(Python python, String failures) {
    Command.Result alone = stores(python, "damaged").run();
    Command.of("bash", "-c", "rm -r *").in(out).output();

    assertThat(captured(stores(python, "damaged")).run()).isEqualTo(alone);

    assertThat(alone.out()).endsWith("a mistake of the job's\n");
    assertThat(all(Entry.DecodeFailed.class))
        .allMatch(failure -> failure.version() != Entry.NO_VERSION && failure.length() > 0)
        .extracting(failure -> failure.key() + " " + failure.codec())
        .containsExactly(failures.split("; ", -1));
  }

  @Test
  void aJobThatOnlyReadsOpensAStoreOnlyToReportAFailure() {
    stores(Python.OLD, "damaged").output();

    captured(
            Python.OLD.command(
                "-c", "import zarr; zarr.open('zstd', 'r')[:10]; zarr.open('gzip', 'r')[:]"))
        .run();

    assertThat(all(Entry.Opened.class)).containsExactly(opened(1, ZARR, READ, "gzip"));
    assertThat(all(Entry.DecodeFailed.class)).hasSize(1);
  }
}
