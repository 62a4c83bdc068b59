package dev.chunkwatch.capture;

import static java.util.Map.entry;
import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.testing.Project;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The C sources have no cycle among their files, and each folder uses only those below it. */
class LayersTest {
  /** Each folder may use the ones that it rests on, and whatever those may use. */
  private static final Map<String, Set<String>> RESTS_ON =
      Map.ofEntries(
          entry("common", Set.of()),
          entry("formats", Set.of("common")),
          entry("coverage", Set.of("common")),
          entry("rollback", Set.of("formats")),
          // The capture library
          entry("loader", Set.of("common")),
          entry("core", Set.of("formats", "coverage")),
          entry("python", Set.of("core")),
          entry("zarr", Set.of("python")),
          entry("posix", Set.of("zarr")),
          entry("mpi", Set.of("posix", "loader")),
          entry("hdf5", Set.of("core", "loader")),
          entry("guard", Set.of("hdf5", "rollback")),
          entry("launch", Set.of("core")),
          entry("hooks", Set.of("mpi", "guard", "launch")),
          entry("portable", Set.of("common")),
          // The programs, and the library for our own JVMs
          entry("backstop", Set.of("formats", "coverage")),
          entry("run", Set.of("backstop", "rollback")),
          entry("signal_listener", Set.of("run")),
          entry("jvm", Set.of("run")),
          entry("recorder", Set.of("common")));

  private static final Path TARGET = Project.file("producers/native/target");

  @TempDir Path sample;
  @TempDir Path objects;

  @Test
  void theSourcesAreLayeredAndHaveNoCycle() throws IOException {
    SourceDependencies sources = read(Project.file("producers/native/src/main/c"));

    assertThat(sources.usedBy("hooks/write")).contains("posix/write_calls", "common/sys");
    assertThat(sources.unitsInCycles()).isEmpty();
    assertThat(sources.violations(RESTS_ON)).isEmpty();
  }

  @Test
  void aCycleIsFoundThroughCallsThatNoIncludeShows() throws IOException {
    write("core/a.c", "void b(void); void a(void) { b(); }");
    write("core/b.c", "void c(void); void b(void) { c(); }");
    write("core/c.c", "void a(void); void c(void) { a(); }");
    write("core/user.c", "void a(void); void user(void) { a(); }");

    assertThat(read(sample).unitsInCycles()).containsExactly("core/a", "core/b", "core/c");
  }

  @Test
  void aCycleIsFoundThroughIncludesThatNoSymbolShows() throws IOException {
    write("core/a.h", "#include \"b.h\"");
    write("core/b.h", "");
    write("core/b.c", "#include \"core/a.h\"");

    assertThat(read(sample).unitsInCycles()).containsExactly("core/a", "core/b");
  }

  @Test
  void aUseOfAHigherOrUnrelatedFolderIsFound() throws IOException {
    write("core/calls.c", "extern int count; int get(void) { return count; }");
    write("hdf5/includes.h", "#include \"zarr/stores.h\"");
    write("zarr/stores.h", "");
    write("zarr/stores.c", "int count;");
    write("posix/allowed.c", "int get(void); int use(void) { return get(); }");
    write("unknown/file.h", "");

    assertThat(read(sample).violations(RESTS_ON))
        .containsExactly(
            "core/calls uses zarr/stores",
            "hdf5/includes uses zarr/stores",
            "unknown is in no layer");
  }

  private void write(String name, String text) throws IOException {
    Path file = sample.resolve(name);
    Files.createDirectories(file.getParent());
    Files.writeString(file, text + "\n");
  }

  private SourceDependencies read(Path sources) throws IOException {
    Set<String> hooks =
        SourceDependencies.symbols(
                TARGET.resolve("libexec"), "--dynamic", List.of(Path.of("libchunkwatch.so")))
            .stream()
            .filter(SourceDependencies.Symbol::defined)
            .map(SourceDependencies.Symbol::name)
            .collect(toSet());
    return new SourceDependencies(sources, TARGET.resolve("generated-c"), objects, hooks);
  }
}
