package dev.chunkwatch.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** How the hook gets into Python, and what it reports of stores that are not folders. */
class PythonHookTest extends CaptureTestBase {
  private Path coverageLog;

  @BeforeEach
  void makeCoverageLog() throws IOException {
    coverageLog = Files.createFile(out.resolveSibling("roll"));
  }

  private Command job(Python python, Object... arguments) {
    return captured(python.command(arguments)).env("CHUNKWATCH_ROLL", coverageLog);
  }

  /** The causes that are reported as unwatched. */
  private List<String> gaps() throws IOException {
    return Files.readAllLines(coverageLog).stream().map(line -> line.split("\t", -1)[1]).toList();
  }

  private List<Long> bases() {
    return all(Entry.ChunkWritten.class).stream()
        .filter(chunk -> chunk.key().matches(".*\\d"))
        .map(Entry.ChunkWritten::basedOn)
        .toList();
  }

  @ParameterizedTest
  @CsvSource({"CURRENT, -I", "OLD, -E", "OLD, -S"})
  void threadsThatRaceAreSeenInAChildUnderAnyFlag(Python python, String flag) throws IOException {
    String parent =
        """
        import site, subprocess, sys
        child = 'import runpy, sys; sys.path += sys.argv[3:]; runpy.run_path(sys.argv[2])'
        command = [sys.executable, sys.argv[1], '-c', child, 'threads', sys.argv[2]]
        subprocess.run(command + site.getsitepackages(), check=True)
        """;

    job(python, "-c", parent, flag, source("stores.py")).env("PYTHONPATH", "/own").output();

    List<Long> rewrites = bases().stream().filter(basis -> basis != Entry.NO_VERSION).toList();
    assertThat(rewrites).hasSize(2).containsOnly(rewrites.get(0));
    assertThat(gaps()).isEmpty();
  }

  @Test
  void aJobThatImportsZarrInAThreadSeesWhatItSeesAlone() throws IOException {
    Files.writeString(out.resolve("sitecustomize.py"), "print('theirs')\n");
    String script =
        """
        import os, sys, threading
        thread = threading.Thread(target=__import__, args=['zarr'])
        thread.start()
        thread.join()
        core = sys.modules['zarr.core']
        print(sys.path, sys.flags, os.environ['PYTHONPATH'], type(core.__loader__), type(core.__spec__.loader))
        print(hasattr(core.Array._encode_chunk, '__wrapped__'), file=sys.stderr)
        """;
    Command.Result alone =
        Python.OLD.command("-Xdev", "-Wignore", "-c", script).env("PYTHONPATH", out).run();

    Command.Result watched =
        job(Python.OLD, "-Xdev", "-Wignore", "-c", script).env("PYTHONPATH", out).run();

    assertThat(alone.out()).startsWith("theirs\n");
    assertThat(alone.err()).isEqualTo("False\n");
    assertThat(watched).isEqualTo(new Command.Result(0, alone.out(), "True\n"));
  }

  @Test
  void anExitFromASignalHandlerWhileTheHookLoadsIsTheJobs() {
    String script =
        """
        import os, signal, sys
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(43))
        def interrupt(event, args):
            if event == 'import' and args[0] == 'chunkwatch_hook.call_contexts':
                os.kill(os.getpid(), signal.SIGTERM)
        sys.addaudithook(interrupt)
        import zarr
        """;

    assertThat(job(Python.OLD, "-c", script).run()).isEqualTo(new Command.Result(43, "", ""));
  }

  @ParameterizedTest
  @CsvSource({"a[0] = 1, 1", "a[:] = 2; a[:], 0"})
  void withoutTheHookAnUpdateIsAGap(String work, int gaps) throws IOException {
    Files.createDirectory(out.resolve("s.zarr"));
    Files.write(out.resolve("s.zarr/0"), new byte[4]);
    String script =
        "import zarr; a = zarr.open('s.zarr', shape=4, dtype='i1', compressor=None); " + work;

    withoutHook(job(Python.OLD, "-c", script)).output();

    assertThat(gaps()).hasSize(gaps).allMatch(cause -> cause.contains("without the hook"));
  }

  @ParameterizedTest
  @EnumSource(names = {"OLD", "CURRENT"})
  void aWriterPastZarrsStoresIsJudgedByItsOwnReads(Python python) {
    job(python, source("other_stores.py"), "native").output();

    assertThat(bases())
        .map(basis -> basis != Entry.NO_VERSION)
        .containsExactly(false, false, false, true);
  }

  @ParameterizedTest
  @CsvSource({
    "OLD, FSStore, SQLiteStore at /",
    "CURRENT, FsspecStore, FsspecStore at bucket:///cached.zarr"
  })
  void eachUnseenStoreIsNamedOnceWithoutItsSecrets(Python python, String remote, String last)
      throws IOException {
    job(python, source("other_stores.py"), "unseen").output();

    assertThat(gaps())
        .noneMatch(cause -> cause.contains("secret"))
        .satisfiesExactly(
            cause -> assertThat(cause).endsWith("(class Uploading)"),
            cause -> assertThat(cause).endsWith("(class " + remote + " at bucket://host/a.zarr)"),
            cause -> assertThat(cause).endsWith("(class " + remote + " at bucket:///wrapped.zarr)"),
            cause -> assertThat(cause).contains(last));
  }

  @ParameterizedTest
  @EnumSource(names = {"OLD", "CURRENT"})
  void memoryLocalFilesAndReadsAreNoGap(Python python) throws IOException {
    job(python, source("other_stores.py"), "seen").output();

    assertThat(gaps()).isEmpty();
    assertThat(all(Entry.Opened.class))
        .extracting(Entry.Opened::path)
        .contains(path("subclass.zarr"), path("wrapped.zarr"), path("fsspec.zarr"), path("s.zip"));
  }

  @ParameterizedTest
  @EnumSource(names = {"OLD", "CURRENT"})
  void aZipStoreIsFinishedOnceItHasItsDirectory(Python python) throws IOException {
    assertThat(job(python, source("other_stores.py"), "zips").run().status()).isEqualTo(137);

    assertThat(zipSessions())
        .hasToString(
            "{appended.zip=[finished, open], closed.zip=[finished], dropped.zip=[unfinished],"
                + " killed.zip=[open], repacked.zip=[finished]}");
    assertThat(gaps()).isEmpty();
  }

  @Test
  void aCopyOfAZipStoreIsFinishedWhereverItsWritesEnd() {
    String script = "import zipfile; zipfile.ZipFile('s.zip', 'w').writestr('.zgroup', '{}')";
    Python.OLD.command("-c", script).in(out).output();

    shell("cp s.zip a.zip; dd if=s.zip of=b.zip bs=46 status=none; mv b.zip c.zip").output();

    assertThat(zipSessions()).hasToString("{a.zip=[finished], b.zip=[finished]}");
    assertThat(all(Entry.Renamed.class))
        .containsExactly(new Entry.Renamed(Entry.Format.ZIP, false, path("b.zip"), path("c.zip")));
  }

  /** By file name: how each session ended. */
  private Map<String, List<String>> zipSessions() {
    Map<String, List<String>> sessions = new TreeMap<>();
    for (Journal journal : journals()) {
      for (Entry.Opened opened : journal.all(Entry.Opened.class)) {
        assertThat(opened.format()).isEqualTo(Entry.Format.ZIP);
        String ending =
            journal.all(Entry.Closed.class).stream()
                .filter(closed -> closed.handle() == opened.handle())
                .map(closed -> closed.finished() ? "finished" : "unfinished")
                .findAny()
                .orElse("open");
        String name = Path.of(opened.path()).getFileName().toString();
        sessions.computeIfAbsent(name, key -> new ArrayList<>()).add(ending);
      }
    }
    return sessions;
  }
}
