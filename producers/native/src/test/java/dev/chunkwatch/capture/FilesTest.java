package dev.chunkwatch.capture;

import static dev.chunkwatch.journal.Entry.Access.CREATE;
import static dev.chunkwatch.journal.Entry.Access.READ;
import static dev.chunkwatch.journal.Entry.Access.UPDATE;
import static dev.chunkwatch.journal.Entry.Format.HDF5;
import static dev.chunkwatch.journal.Entry.Format.NETCDF3;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** HDF5 and NetCDF files, written by their libraries and handled by ordinary tools. */
class FilesTest extends CaptureTestBase {
  private static final long ROW_BYTES = 65536;

  private Command files(Python python, Object... arguments) {
    return python.command(source("files.py")).with(arguments).in(out);
  }

  private Command rows(String linking, String mode, String ending) {
    return Command.of(compiled(Project.program("h5cc"), source("rows.c"), linking), mode, ending)
        .in(out);
  }

  @ParameterizedTest
  @CsvSource({"-shlib, swmr", "-shlib, plain", "-noshlib, swmr", "-noshlib, plain"})
  void aCProgramsFileIsFinishedByTheLibrarysExitHandler(String linking, String mode)
      throws IOException {
    captured(rows(linking, mode, "close")).output();

    assertThat(only(Entry.Opened.class, Entry.Closed.class, Entry.Exited.class))
        .containsExactly(
            opened(1, HDF5, CREATE, "rows.h5"), new Entry.Closed(1, true), new Entry.Exited(0));
    assertThat(bytesWithMatchingDigests("rows.h5")).isGreaterThan(64 * ROW_BYTES);
    assertThat(all(Entry.SwmrStarted.class)).hasSize(mode.equals("swmr") ? 1 : 0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"swmr", "plain"})
  void aStaticHdf5ShowsTheUnflushedRowsThatLeftItsCache(String mode) {
    captured(rows("-noshlib", mode, "kill")).run();

    assertThat(all(Entry.DataWritten.class)).isEmpty();
    assertThat(onlyJournal().unflushedBytes()).isBetween(8 * ROW_BYTES, 24 * ROW_BYTES);
  }

  @ParameterizedTest
  @ValueSource(strings = {"swmr", "plain"})
  void aSharedHdf5ShowsAllTheUnflushedRows(String mode) {
    captured(rows("-shlib", mode, "kill")).run();

    assertThat(onlyJournal().unflushedBytes()).isEqualTo(24 * ROW_BYTES);
    assertThat(onlyJournal().lastCall().name()).isEqualTo("H5Dwrite");
  }

  @ParameterizedTest
  @EnumSource
  void flushingOneDatasetLeavesTheOthersBytes(Python python) {
    captured(files(python, "two_datasets")).output();

    assertThat(onlyJournal().unflushedBytes()).isEqualTo(30 * 8);
  }

  @ParameterizedTest
  @EnumSource
  void leavingPythonWithoutCloseIsCleanAndIdleChildrenAreNoWriters(Python python) {
    captured(files(python, "no_close")).output();

    assertThat(only(Entry.Opened.class, Entry.Closed.class))
        .containsExactly(opened(1, HDF5, CREATE, "t.h5"), new Entry.Closed(1, true));
  }

  @Test
  void anOpenThatEmptiesAFileAndFailsOnItsLockIsOnlyThat() {
    captured(files(Python.CURRENT, "locked_out")).output();

    assertThat(journals().get(1).entries().stream().skip(1))
        .filteredOn(entry -> !(entry instanceof Entry.DataNoted))
        .containsExactly(new Entry.Emptied(false, path("t.h5")), new Entry.Exited(1));
  }

  @ParameterizedTest
  @EnumSource
  void aFilterFailureNamesItsDatasetAndLeavesTheJobsErrorAsItWas(Python python) {
    Command.Result alone = files(python, "damaged").run();

    assertThat(captured(files(python, "damaged")).run()).isEqualTo(alone);

    assertThat(alone.out().lines()).hasSize(3);
    assertThat(all(Entry.DecodeFailed.class))
        .extracting("key", "codec")
        // HDF5 1.14 keeps the filter's own error off its stack.
        .containsExactly(
            tuple("/g/zipped", python == Python.CURRENT ? "" : "deflate"),
            tuple("/summed", python == Python.CURRENT ? "" : "fletcher32"));
    assertThat(all(Entry.Opened.class))
        .last()
        .extracting("access", "path")
        .containsExactly(READ, path("t.h5"));
  }

  @Test
  void twoCopiesOfHdf5InOneProcessAreKeptApart() {
    Path other = compiled(Project.program("h5cc"), source("rows.c"), "-shlib", "-shared", "-fPIC");

    captured(files(Python.CURRENT, "two_libraries", other)).output();

    var written = all(Entry.DataWritten.class).stream();
    assertThat(written.filter(data -> data.bytes() != ROW_BYTES || data.handle() != 2))
        .containsExactly(new Entry.DataWritten(1, 80), new Entry.DataWritten(1, 160));
    assertThat(all(Entry.DataWritten.class)).hasSize(66);
  }

  @Test
  void everyKindOfNetcdfIsRecognisedByItsContent() {
    captured(files(Python.CURRENT, "netcdf")).output();

    assertThat(all(Entry.Opened.class))
        .containsExactly(
            opened(1, HDF5, CREATE, "NETCDF4"),
            opened(2, NETCDF3, CREATE, "NETCDF3_CLASSIC"),
            opened(3, NETCDF3, CREATE, "NETCDF3_64BIT_OFFSET"),
            opened(4, NETCDF3, CREATE, "NETCDF3_64BIT_DATA"),
            opened(5, NETCDF3, UPDATE, "NETCDF3_CLASSIC"));
    assertThat(all(Entry.Closed.class))
        .allMatch(Entry.Closed::finished)
        .extracting("handle")
        .containsExactly(1, 2, 3, 4);
  }

  @Test
  void fortranIsWatched() throws IOException {
    captured(Command.of(compiled(Project.program("h5fc"), source("field.f90"), "-shlib"))).output();

    assertThat(all(Entry.DataWritten.class)).containsExactly(new Entry.DataWritten(1, 400_000));
    assertThat(all(Entry.Closed.class)).containsExactly(new Entry.Closed(1, true));
    assertThat(bytesWithMatchingDigests("field.h5")).isGreaterThan(400_000);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "cp rows.h5 copy",
        "rsync rows.h5 copy",
        "cat rows.h5 > copy",
        "cat rows.h5 | cat > copy",
        "dd if=rows.h5 of=copy",
        "head -c 3000000 rows.h5 > copy"
      })
  void aCopierFinishesEvenAFileThatIsFlaggedAsOpen(String copier) throws IOException {
    Project.program("rsync");
    rows("-noshlib", "swmr", "kill").run();

    shell(copier).output();

    assertThat(all(Entry.Opened.class))
        .singleElement()
        .extracting("format", "access")
        .containsExactly(HDF5, CREATE);
    assertThat(only(Entry.Closed.class, Entry.SwmrStarted.class))
        .containsExactly(new Entry.Closed(1, true));
    assertThat(all(Entry.Wrote.class)).noneMatch(Entry.Wrote::unflushed);
    bytesWithMatchingDigests("copy");
  }

  @Test
  void aUserBlockHidesNoTargetAndAnArchiveIsNone() {
    files(Python.CURRENT, "no_close").output();

    shell("tar cf t.tar t.h5; cp t.h5 copy; rm t.h5 t.tar").output();

    assertThat(only(Entry.Opened.class, Entry.Removed.class))
        .containsExactly(opened(1, HDF5, CREATE, "copy"), new Entry.Removed(false, path("t.h5")));
  }

  @Test
  void whatOtherProcessesDoToATargetsNameIsSeen() {
    rows("-noshlib", "plain", "close").output();
    Command.of(
            "bash", "-c", "mkdir d; ln -s . here; for f in a b c e f d/g; do cp rows.h5 $f; done")
        .in(out)
        .output();

    shell("mv here/a a2; rm b; (: > c); echo text > x; mv x e; truncate -s0 f; mv d d2; true")
        .output();

    assertThat(
            only(Entry.Opened.class, Entry.Renamed.class, Entry.Removed.class, Entry.Emptied.class))
        .containsExactly(
            new Entry.Renamed(HDF5, false, path("a"), path("a2")),
            new Entry.Removed(false, path("b")),
            new Entry.Emptied(false, path("c")),
            new Entry.Removed(false, path("e")),
            new Entry.Emptied(false, path("f")),
            new Entry.Renamed(HDF5, false, path("d/g"), path("d2/g")));
  }
}
