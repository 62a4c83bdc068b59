package dev.chunkwatch.capture;

import static dev.chunkwatch.journal.Entry.Format.NETCDF3;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Capture adds few file-system calls, and what it remembers to spare them hides no change. */
class CachesTest extends CaptureTestBase {
  private void run(String name) {
    testCase("caches.c", name).output();
  }

  @Test
  void theCallsAddedToAJobAreBounded() {
    Project.program("strace");
    int count = 200;
    String table =
        Python.CURRENT
            .command(Project.file("benchmarks/calls.py"), "--count", count)
            .with("zarr-nested", "files", "rm", "tar", "locked")
            .env("ZARR_ASYNC__CONCURRENCY", "1")
            .output();

    Map<String, Integer> addedForEach = new HashMap<>();
    for (String row : table.lines().skip(2).toList()) {
      String[] cells = row.split(" *\\| *", -1);
      addedForEach.put(cells[1], (Integer.parseInt(cells[3]) - Integer.parseInt(cells[2])) / count);
    }
    // Three for each chunk, and a slow machine looks for the store's metadata in more seconds.
    assertThat(addedForEach.remove("zarr-nested")).as(table).isBetween(3, 4);
    assertThat(addedForEach)
        .as(table)
        .isEqualTo(Map.of("files", 1, "rm", 0, "tar", 0, "locked", 0));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "rewritten_at_once",
        "rewritten_later",
        "rewritten_with_an_old_time",
        "rewritten_by_a_child",
        "rewritten_by_itself",
        "signature_in_pieces",
        "rewritten_through_a_stream"
      })
  void aPlainFileThatBecameATargetIsFollowed(String how) {
    run(how);

    assertThat(all(Entry.Renamed.class))
        .containsExactly(new Entry.Renamed(NETCDF3, false, path("t"), path("u")));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "rewritten_in_bulk_by_a_child",
        "renamed_among_plain_files",
        "renamed_to_a_telling_suffix",
        "renamed_to_a_targets_kind_of_name",
        "reused_for_a_folder"
      })
  void aTargetIsFollowedAmongFilesThatAreNoLongerRead(String how) {
    run(how);

    assertThat(all(Entry.Renamed.class)).singleElement().asString().contains(path("moved"));
  }

  @Test
  void aDeletedTargetIsFoundAmongPlainFilesByItsNameOrByWhatTheNodeKnows() {
    run("deleted_among_plain_files");

    assertThat(all(Entry.Removed.class))
        .extracting(Entry.Removed::path)
        .containsExactly(path("data"), path("f.h5.log"), path("watched.csv"));
    assertThat(all(Entry.Emptied.class)).containsExactly(new Entry.Emptied(false, path("e.txt")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"deleted_unread", "replaced_unread"})
  void aTargetInPlaceOfAnUnreadFileIsAGapAndOneBesideItIsNone(String how) throws IOException {
    Files.createFile(spool.resolve("0-1.roll.unread"));
    testCase("caches.c", how).env("CHUNKWATCH_ROLL", spool.resolve("0-1.roll")).output();

    assertThat(only(Entry.Unwatched.class, Entry.Opened.class))
        .extracting(entry -> entry instanceof Entry.Opened opened ? opened.path() : "gap")
        .containsExactly(path("beside.txt"), "gap", path("lost.txt"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "first_write_after_anothers",
        "first_write_after_a_childs",
        "first_write_after_a_living_childs"
      })
  void aNewFileThatAnotherProcessHasMadeATargetIsOne(String how) {
    run(how);

    assertThat(all(Entry.Wrote.class)).extracting("offset").containsExactly(32L);
  }

  @Test
  void aTargetThatIsCopiedBehindOtherBytesMakesNoTarget() {
    run("copied_behind_a_heading");

    assertThat(journals()).isEmpty();
  }

  @Test
  void aWildPathFailsAsUsualWhileZarrWritesAKey() {
    assertThat(testCase("caches.c", "wild_paths").run().status()).isZero();
  }

  @Test
  void aTemporaryFileThatIsRenamedWhileOpenKeepsItsDigest() throws IOException {
    run("renamed_while_open");

    assertThat(keysWithMatchingDigests("s")).containsExactly("0");
  }

  @Test
  void appendingThatIsSetAfterTheOpenEndsDigests() {
    run("append_set_through_a_duplicate");

    assertThat(all(Entry.Wrote.class)).isNotEmpty().noneMatch(Entry.Wrote::digested);
  }

  @Test
  void aLockOnAReusedDescriptorSurvivesARename() {
    assertThat(testCase("caches.c", "locks_on_a_reused_descriptor").run().status()).isZero();
  }

  @Test
  void aChunkBelongsToTheStoreWhereItsRenamePutsIt() {
    run("store_renamed_meanwhile");

    assertThat(all(Entry.Opened.class)).extracting("path").containsExactly(path("moved"));
    assertThat(all(Entry.ChunkWritten.class)).extracting("key").containsExactly("0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"working_folder_changed_meanwhile", "written_through_a_link"})
  void aTemporaryFileKeepsItsDigestUnderAnyName(String how) throws IOException {
    run(how);

    assertThat(keysWithMatchingDigests("s")).containsExactly("0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"first_write_after_a_seek", "first_write_after_a_seek_is_cut"})
  void aTemporaryFileThatIsNotWrittenInOrderHasNoDigest(String how) {
    run(how);

    assertThat(all(Entry.ChunkWritten.class)).extracting("digested").containsExactly(false);
  }

  @Test
  void anArrayThatAnotherProcessMakesInsideAKnownOneIsFound() throws IOException {
    run("array_appears_in_a_known_array");

    assertThat(keysWithMatchingDigests("s")).containsExactly("c/0/0");
    assertThat(keysWithMatchingDigests("s/c/1")).containsExactly("0");
  }

  @Test
  void aGroupWithNumberedMembersIsNotTakenForAnArray() {
    run("numbered_members_of_a_group");

    assertThat(all(Entry.DataNoted.class))
        .filteredOn("action", Entry.DataAction.FILL_WRITTEN)
        .extracting("array")
        .containsExactly("1");
  }
}
