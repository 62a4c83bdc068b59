package dev.chunkwatch.formats.hdf5.rollback;

import static dev.chunkwatch.formats.hdf5.rollback.GuardedFiles.displacedOf;
import static dev.chunkwatch.formats.hdf5.rollback.GuardedFiles.guarded;
import static dev.chunkwatch.formats.hdf5.rollback.GuardedFiles.logOf;
import static dev.chunkwatch.formats.hdf5.rollback.GuardedFiles.script;
import static dev.chunkwatch.formats.salvage.RollbackMode.AS_LEFT;
import static dev.chunkwatch.formats.salvage.RollbackMode.AUTOMATIC;
import static dev.chunkwatch.formats.salvage.RollbackMode.REQUIRED;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.chunkwatch.formats.Salvager;
import dev.chunkwatch.formats.TargetSearch;
import dev.chunkwatch.formats.Verifier;
import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.salvage.RollbackMode;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.SalvageReport.Means;
import dev.chunkwatch.formats.salvage.SalvageReportJson;
import dev.chunkwatch.formats.salvage.Salvages;
import dev.chunkwatch.formats.salvage.hdf5.model.ExpectedLayouts;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.workers.ResourceLimits;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What verify and salvage make of the guard's real logs and restores. */
class RollbackTest {
  private static final Verifier VERIFIER = new Verifier(ResourceLimits.ofThisMachine());

  @TempDir Path folder;

  @Test
  void salvageGivesTheLastCommitWhichIsIncompleteUntilAWriterClosesIt() throws Exception {
    List<Path> results = new ArrayList<>();
    for (String name : GuardedFiles.NAMES) {
      Path file = GuardedFiles.copy(name, folder);
      assertThat(verify(file).findings())
          .filteredOn(finding -> finding.kind().equals(FindingKind.ROLLBACK_LOG))
          .singleElement()
          .satisfies(finding -> assertThat(finding.detail()).contains("chunkwatch salvage FILE"));
      Path out = folder.resolve("saved-" + name);
      SalvageReport report = salvage(file, out, AUTOMATIC);
      assertThat(SalvageReportJson.of(report, out))
          .contains("\"means\":[\"rollback\"],\"commit_time\":\"2", "--as-left");
      assertThat(Salvages.brief(report)).contains("values recovered 0:40,0:2048");
      assertThat(faults(out)).containsExactly(FindingKind.RESTORED);
      results.add(out);
    }
    script("is_commit", results.toArray()).output();
    for (Path out : results) {
      assertThat(verify(out).outcome()).as("%s", out).isEqualTo(Outcome.INTACT);
    }
  }

  @Test
  void aRestoreInPlaceEqualsARollbackAndCanBeUndone() throws Exception {
    List<Path> files = new ArrayList<>();
    List<List<String>> asLeft = new ArrayList<>();
    for (String name : GuardedFiles.NAMES) {
      Path file = GuardedFiles.copy(name, folder);
      salvage(file, named(file, "commit"), REQUIRED);
      asLeft.add(Salvages.brief(salvage(file, named(file, "left"), AS_LEFT)));
      files.add(file);
    }
    guarded(script("restore", files.toArray()), folder).output();
    for (Path file : files) {
      assertThat(file).hasSameBinaryContentAs(named(file, "commit"));
      assertThat(faults(file)).containsExactly(FindingKind.RESTORED);
      assertThat(salvage(file, named(file, "again"), AUTOMATIC).commitTime()).isNotNull();
      assertThat(named(file, "again")).hasSameBinaryContentAs(file);
      assertThat(Salvages.brief(salvage(file, named(file, "undone"), AS_LEFT)))
          .isEqualTo(asLeft.get(files.indexOf(file)));
    }
    script("has_later_rows", named(files.get(0), "undone"), named(files.get(0), "left")).output();
  }

  @Test
  void anInterruptedRestoreIsFinishedOrUndoneInTheCopy() throws Exception {
    Path file = GuardedFiles.copy("v3.h5", folder);
    byte[] left = Files.readAllBytes(file);
    List<String> asLeft = Salvages.brief(salvage(file, named(file, "left"), AS_LEFT));
    guarded(script("restore", file), folder).output();
    byte[] restored = Files.readAllBytes(file);
    Files.move(displacedOf(file), logOf(file));
    byte[] onlyCut = Arrays.copyOf(left, restored.length);
    Arrays.fill(onlyCut, restored.length - RestoredMark.BYTES, restored.length, (byte) 0);

    for (byte[] stage : List.of(left, onlyCut, restored)) {
      Files.write(file, stage);
      Path results = Files.createTempDirectory(folder, "results");
      assertThat(faults(file)).contains(FindingKind.ROLLBACK_LOG);
      salvage(file, results.resolve("commit"), AUTOMATIC);
      assertThat(results.resolve("commit")).hasBinaryContent(restored);
      assertThat(Salvages.brief(salvage(file, results.resolve("left"), AS_LEFT))).isEqualTo(asLeft);
    }
  }

  @Test
  void aClosedFileIsIncompleteWhileItsLogMatches() throws Exception {
    assertThat(faults(GuardedFiles.copy("closed.h5", folder)))
        .containsExactly(FindingKind.ROLLBACK_LOG);
  }

  @Test
  void displacedBytesOfOtherContentAreNotPutBack() throws Exception {
    Path file = GuardedFiles.copy("v0.h5", folder);
    Path other = GuardedFiles.copy("v2.h5", folder);
    guarded(script("restore", file, other), folder).output();
    Files.write(displacedOf(file), Files.readAllBytes(displacedOf(other)));
    assertThat(salvage(file, named(file, "out"), AS_LEFT).notes())
        .anyMatch(note -> note.contains("does not match the file"));
    assertThat(named(file, "out")).hasSameBinaryContentAs(file);
  }

  @Test
  void theLogOfAStaticProgramIsAppliedOnlyOnRequest() throws Exception {
    Path program = folder.resolve("update");
    Path source = Project.file("formats/src/test/resources/rollback/update.c");
    Command.of(Project.program("h5cc"), "-noshlib", source, "-o", program).in(folder).output();
    Path file = folder.resolve("plain.h5");
    script("plain", file).output();
    assertThat(guarded(Command.of(program, file), folder).run().status()).isEqualTo(128 + 9);

    assertThat(verify(file).findings()).anyMatch(found -> found.detail().contains("--rollback"));
    SalvageReport plain = salvage(file, named(file, "plain"), AUTOMATIC);
    assertThat(plain.means()).doesNotContain(Means.ROLLBACK);
    assertThat(plain.notes()).anyMatch(note -> note.startsWith("--rollback"));
    assertThat(salvage(file, named(file, "before"), REQUIRED).means())
        .containsExactly(Means.ROLLBACK);
    script("is_plain", named(file, "before")).output();
  }

  @Test
  void aLogIsStaleOnceItsFileIsUpdatedOrReplacedWhateverItsTimeSays() throws Exception {
    Path updated = GuardedFiles.copy("v0.h5", folder);
    Path replaced = GuardedFiles.copy("v3.h5", folder);
    salvage(updated, named(updated, "commit"), AUTOMATIC);
    FileTime time = Files.getLastModifiedTime(updated);
    Files.write(updated, Files.readAllBytes(named(updated, "commit")));
    script("update", updated).output();
    Files.write(replaced, Files.readAllBytes(updated));
    for (Path file : List.of(updated, replaced)) {
      Files.setLastModifiedTime(file, time);
      assertThat(verify(file).outcome()).isEqualTo(Outcome.INTACT);
      assertThat(verify(file).findings()).map(Finding::kind).contains(FindingKind.STALE_LOG);
      assertNotRolledBack(file, "does not match the file");
    }
  }

  @Test
  void aCutOrDamagedLogIsNotUsed() throws Exception {
    Path cut = GuardedFiles.copy("v0.h5", folder);
    byte[] log = Files.readAllBytes(logOf(cut));
    Files.write(logOf(cut), Arrays.copyOf(log, log.length - 1));
    assertNotRolledBack(cut, "cut short or damaged");
    Path damaged = GuardedFiles.copy("v3.h5", folder);
    flip(logOf(damaged), Files.size(logOf(damaged)) / 2);
    assertNotRolledBack(damaged, "cut short or damaged");
  }

  @Test
  void aLogThatOthersMayWriteIsNotUsed() throws Exception {
    Path file = GuardedFiles.copy("v0.h5", folder);
    Files.setPosixFilePermissions(logOf(file), PosixFilePermissions.fromString("rw-rw-rw-"));
    assertNotRolledBack(file, "others may write to it");
  }

  @Test
  void aLogCountsOnlyIfItIsThisUsersOrTheFilesOwners() throws Exception {
    assumeTrue(System.getProperty("user.name").equals("root"), "only root can give a file away");
    Path file = GuardedFiles.copy("v0.h5", folder);
    Files.setAttribute(logOf(file), "unix:uid", 4321);
    assertThat(faults(file)).contains(FindingKind.ROLLBACK_LOG);
    assertNotRolledBack(file, "belongs to another user");
    Files.setAttribute(file, "unix:uid", 4321);
    assertThat(salvage(file, named(file, "owned"), REQUIRED).means()).contains(Means.ROLLBACK);
  }

  @Test
  void aDamagedCommitGivesItsSoundPartsAndIsStillIncomplete() throws Exception {
    Path file = GuardedFiles.copy("v3.h5", folder);
    salvage(file, named(file, "commit"), AUTOMATIC);
    // Between two of the sampled pieces, in a chunk that was not written again.
    long last = Files.size(named(file, "commit")) - RestoredMark.BYTES - (16 << 10);
    flip(file, last / 15 * 10 + (20 << 10));
    SalvageReport report = salvage(file, named(file, "out"), AUTOMATIC);
    assertThat(report.means()).containsExactly(Means.ROLLBACK, Means.METADATA);
    assertThat(report.datasets())
        .filteredOn(array -> array.name().equals("values"))
        .singleElement()
        .satisfies(array -> assertThat(array.lost().chunks()).isEqualTo(1));
    assertThat(faults(named(file, "out"))).containsExactly(FindingKind.RESTORED, FindingKind.GAP);
  }

  @Test
  void nothingIsWrittenIfTheLogChangesDuringASalvage() throws Exception {
    Path file = GuardedFiles.copy("v3.h5", folder);
    AtomicBoolean changed = new AtomicBoolean();
    LongConsumer writer =
        work -> {
          if (!changed.getAndSet(true)) {
            flip(logOf(file), 16);
          }
        };
    Path out = named(file, "out");
    assertThat(Salvager.salvage(Location.of(file), out, SalvageHints.NONE, writer).nothingBecause())
        .contains("changed while it was read");
    assertThat(out).doesNotExist();
  }

  @Test
  void sideFilesAreNoTargetsAndNoNameIsTooLongToHaveNone() throws Exception {
    Path file = GuardedFiles.copy("v0.h5", folder);
    Files.copy(file, displacedOf(file));
    assertThat(TargetSearch.under(folder)).containsExactly(file);
    assertThat(TargetSearch.under(logOf(file))).isEmpty();
    assertThat(faults(Files.copy(file, folder.resolve("n".repeat(250)))))
        .doesNotContain(FindingKind.ROLLBACK_LOG);
  }

  private void assertNotRolledBack(Path file, String why) throws Exception {
    Path out = named(file, "out");
    assertThatThrownBy(() -> salvage(file, out, REQUIRED)).hasMessageContaining(why);
    assertThat(out).doesNotExist();
    SalvageReport report = salvage(file, out, AUTOMATIC);
    assertThat(report.means()).contains(Means.METADATA).doesNotContain(Means.ROLLBACK);
    assertThat(report.notes()).anyMatch(note -> note.contains(why));
  }

  private static SalvageReport salvage(Path file, Path out, RollbackMode mode) throws Exception {
    byte[] before = Files.readAllBytes(file);
    SalvageHints hints =
        new SalvageHints(Optional.empty(), ExpectedLayouts.NONE, Optional.empty(), mode);
    SalvageReport report = Salvager.salvage(Location.of(file), out, hints, work -> {});
    assertThat(file).hasBinaryContent(before);
    return report;
  }

  private static VerifyReport verify(Path file) throws InterruptedException {
    return VERIFIER.verify(file, VerifyOptions.DEFAULT);
  }

  private static List<FindingKind> faults(Path file) throws InterruptedException {
    return verify(file).findings().stream()
        .filter(finding -> finding.outcome() != Outcome.INTACT)
        .map(Finding::kind)
        .toList();
  }

  private static Path named(Path file, String prefix) {
    return file.resolveSibling(prefix + "-" + file.getFileName());
  }

  private static void flip(Path file, long at) {
    try (RandomAccessFile bytes = new RandomAccessFile(file.toFile(), "rw")) {
      bytes.seek(at);
      int old = bytes.read();
      bytes.seek(at);
      bytes.write(~old);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
