package dev.chunkwatch.capture;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Folders and programs that a site's settings leave out of capture. */
class ExclusionsTest extends RunTestBase {
  private Path settings;

  @BeforeEach
  void writeSettings() throws IOException {
    Files.createDirectory(out.resolve("secret"));
    Files.createSymbolicLink(out.resolve("alias"), Path.of("secret"));
    Files.writeString(out.resolve("sample"), "\211HDF\r\n\032\n" + "x".repeat(200_000), ISO_8859_1);
    settings =
        Files.writeString(
            out.resolveSibling("settings"),
            """
            # capture.exclude-programs = bash
            capture.exclude-folders = %s/, %s # two of them
            capture.exclude-programs = "dd, back*.sh,unhooked"
            """
                .formatted(path("alias"), path("home/*/pri*te")));
  }

  private Command job(String script, Object... flags) {
    return runAndLeave(flags)
        .with("--job", "job", "--", "bash", "-ec", script)
        .env("CHUNKWATCH_KAFKA_CONFIG", "/kafka")
        .env("CHUNKWATCH_CONFIG", settings)
        .env("PYTHON", Python.CURRENT.executable())
        .env("STATIC", compiled(Project.program("gcc"), source("unhooked.c"), "-static"));
  }

  private List<String> written() {
    return all(Entry.Opened.class).stream().map(Entry.Opened::path).distinct().toList();
  }

  private void assertExcluded(String... patterns) {
    assertThat(all(Entry.Excluded.class))
        .extracting(Entry.Excluded::pattern)
        .containsExactlyInAnyOrder(patterns);
    assertThat(all(Entry.Unwatched.class)).isEmpty();
  }

  @Test
  void nothingIsJournalledOfAnyKindOfTargetInAnExcludedFolder() {
    String writer =
        """
        import h5py, netCDF4, os, shutil, zarr
        for _ in range(2):
            with h5py.File("hidden.h5", "w") as file:
                file.create_dataset("hidden", data=range(1000), compression="gzip")
                assert os.listdir() == ["hidden.h5"], "the guard keeps no log"
        netCDF4.Dataset("hidden.nc", "w", format="NETCDF3_CLASSIC").close()
        for format in (2, 3):
            array = zarr.create_array(f"hidden{format}", shape=(8,), chunks=(4,), dtype="i4", zarr_format=format)
            array[:] = 1
            array[1] = 2
            array[4:] = 0
        with zarr.storage.ZipStore("hidden.zip", mode="w") as store:
            zarr.create_array(store, shape=(8,), dtype="i4")[:] = 1
        os.rename("hidden.h5", "hidden2.h5")
        os.remove("hidden2.h5")
        shutil.rmtree("hidden3")
        """;
    job("cd alias; $PYTHON -c \"$WRITER\"", "--guard=1s")
        .env("WRITER", writer)
        .env("CHUNKWATCH_SHARED", out.resolve("secret"))
        .output();

    assertThat(all(Entry.class)).noneMatch(entry -> entry.toString().contains("hidden"));
    assertExcluded(path("secret"));
  }

  @Test
  void aPatternMatchesWholeNamesOfTheRealPath() {
    job("""
        mkdir -p secrets home/ada/private/deep home/ada/x/private
        ln -s ../linked.h5 secret/link.h5
        for to in secrets/a.h5 secret/../b.h5 secret/link.h5 home/ada/{private/deep,x/private}/c.h5; do
          cp sample $to 2>/dev/null || cat sample >$to
        done
        """)
        .output();

    assertThat(written())
        .containsExactlyInAnyOrder(
            path("secrets/a.h5"), path("b.h5"), path("linked.h5"), path("home/ada/x/private/c.h5"));
    assertExcluded(path("home/*/pri*te"));
  }

  @Test
  void readingAndOtherFilesThereHideNoOutput() throws IOException {
    Files.copy(out.resolve("sample"), out.resolve("secret/input.h5"));

    job("echo text >secret/notes; cp secret/input.h5 a.h5; rm secret/input.h5").output();

    assertThat(written()).containsExactly(path("a.h5"));
    assertExcluded();
  }

  @Test
  void anOpenFileIsCapturedOnlyWhileItIsOutside() {
    String writer =
        """
        import os
        file = open("a.h5", "wb", buffering=0)
        file.write(open("sample", "rb").read(100))
        os.rename("a.h5", "secret/hidden.h5")
        file.write(b"2" * 20)
        os.rename("secret/hidden.h5", "b.h5")
        file.write(b"3" * 3)
        file.close()
        """;
    job("$PYTHON -c \"$WRITER\"").env("WRITER", writer).output();

    assertThat(all(Entry.Wrote.class)).extracting(Entry.Wrote::length).containsExactly(100L, 3L);
    assertThat(all(Entry.Removed.class))
        .extracting(Entry.Removed::path)
        .containsExactly(path("a.h5"));
    assertThat(all(Entry.Renamed.class)).singleElement().asString().contains(path("b.h5"));
    assertThat(written()).containsExactly(path("a.h5"), path("b.h5"));
    assertThat(all(Entry.class)).noneMatch(entry -> entry.toString().contains("hidden"));
    assertExcluded(path("secret"));
  }

  @Test
  void aProgramAndItsChildrenAreLeftOutHoweverTheyStart() {
    job("""
        echo 'cp sample child.h5; env -i /bin/cp sample clean.h5
          exec 3>killed.h5; cat sample >&3; kill -9 $$' >backup.sh
        bash -e backup.sh || true
        ln -s "$(command -v dd)" copy
        ./copy if=sample of=linked.h5
        env -i /bin/dd if=sample of=bare.h5
        OUTPUTS=static.h5 $STATIC raw leave <sample
        cp sample seen.h5
        """)
        .output();

    assertThat(written()).containsExactly(path("seen.h5"));
    assertExcluded("back*.sh", "dd", "unhooked");
  }

  @Test
  void aStaticWriterInAnExcludedFolderIsNoGap() {
    job("cp $STATIC solver; cd secret; OUTPUTS=a.h5 ../solver raw leave <../sample").output();

    assertExcluded(path("secret"));
  }

  @Test
  void anExcludedRankIsNotMissingAndAHarmlessProgramHidesNothing() {
    job("""
        rank() { env PMI_RANK=$1 PMI_SIZE=2 MPI_LOCALNRANKS=2 CHUNKWATCH_LAUNCH=1 "${@:2}"; }
        rank 0 dd if=sample of=a.h5
        OUTPUTS=b.h5 rank 1 $STATIC raw leave <sample
        """)
        .env("CHUNKWATCH_HARMLESS", "dd")
        .output();

    assertThat(all(Entry.RankSeen.class)).filteredOn(Entry.RankSeen::watched).hasSize(2);
    assertThat(written()).isEmpty();
    assertExcluded("unhooked");
  }
}
