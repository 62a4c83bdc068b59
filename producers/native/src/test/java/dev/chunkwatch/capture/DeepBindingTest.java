package dev.chunkwatch.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Libraries that are loaded with RTLD_DEEPBIND, as Julia loads HDF5. */
class DeepBindingTest extends CaptureTestBase {
  private static final String LOAD =
      """
      import ctypes, os, sys
      plugin = ctypes.CDLL(sys.argv[1], os.RTLD_LAZY | int(sys.argv[2]) * os.RTLD_DEEPBIND)
      """;

  private static Path plugin(String binding) {
    return compiled(
        Project.program("h5cc"),
        source("deep_writer.c"),
        "-shlib",
        "-shared",
        "-fPIC",
        "-O2",
        "-Wl,-z,relro,-z," + binding + ",--enable-new-dtags,-rpath,\\$ORIGIN/near");
  }

  private Command python(String script, Path plugin, boolean deep) {
    return captured(Python.CURRENT.command("-c", script, plugin, deep ? 1 : 0));
  }

  private static List<String> story(Journal journal) {
    return journal.entries().stream().map(entry -> entry.getClass().getSimpleName()).toList();
  }

  @ParameterizedTest
  @CsvSource({"lazy, 0", "now, 0", "lazy, 1"})
  void aDeepBoundLibraryAndItsDependenciesAreSeenAsAPlainOneIs(String binding, int killed)
      throws IOException {
    String script = LOAD + "assert plugin.save(b'a.h5', %d) == 0".formatted(killed);

    assertThat(python(script, plugin(binding), false).run().status()).isEqualTo(137 * killed);
    Files.delete(out.resolve("a.h5"));
    assertThat(python(script, plugin(binding), true).run().status()).isEqualTo(137 * killed);

    Journal deep = journals().get(1);
    assertThat(story(deep))
        .contains("Opened", "Wrote", "DatasetDescribed", "DataWritten")
        .isEqualTo(story(journals().get(0)));
    assertThat(deep.all(Entry.Closed.class))
        .isEqualTo(killed == 1 ? List.of() : List.of(new Entry.Closed(1, true)));
  }

  @Test
  void itKeepsItsOwnFunctionsAndItsOwnSearchPath() throws IOException {
    Path plugin = Files.copy(plugin("lazy"), out.resolve("plugin.so"));
    Files.copy(plugin, Files.createDirectory(out.resolve("near")).resolve("libneighbour.so"));
    String script = LOAD + "print(plugin.own_functions(), plugin.finds_neighbour())";

    assertThat(python(script, plugin, true).output()).isEqualTo("1119 1\n");
  }

  @Test
  void itKeepsItsOwnHdf5BesideAGlobalOneAndItsFileIsStillSeen() {
    String script =
        "import ctypes, sys; ctypes.CDLL(sys.prefix + '/lib/libhdf5.so', ctypes.RTLD_GLOBAL)\n"
            + LOAD
            + "assert plugin.save(b'a.h5', 0) == 0";

    python(script, plugin("lazy"), true).output();

    assertThat(only(Entry.Opened.class, Entry.Closed.class))
        .containsExactly(
            opened(1, Entry.Format.HDF5, Entry.Access.CREATE, "a.h5"), new Entry.Closed(1, true));
  }
}
