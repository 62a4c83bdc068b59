package dev.chunkwatch.formats.hdf5.rollback;

import dev.chunkwatch.formats.salvage.Salvages;
import dev.chunkwatch.formats.storage.SideFile;
import dev.chunkwatch.testing.Command;
import dev.chunkwatch.testing.Project;
import dev.chunkwatch.testing.Python;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Files and logs that writers left when they were killed under the real guard. */
final class GuardedFiles {
  static final List<String> NAMES =
      List.of("appended.h5", "v0.h5", "v2.h5", "v3.h5", "user-block.h5", "model.nc");

  private static @Nullable Path left;

  private GuardedFiles() {}

  static Command script(String function, Object... arguments) {
    return Salvages.script(Python.CURRENT, "rollback/guarded.py", function).with(arguments);
  }

  /** The interval is so long that only the writer's own flush commits. */
  static Command guarded(Command command, Path folder) throws IOException {
    return command
        .env("LD_PRELOAD", Project.file("producers/native/target/libexec/libchunkwatch.so"))
        .env("CHUNKWATCH_SPOOL", Files.createTempDirectory(folder, "spool"))
        .env("CHUNKWATCH_GUARD_MILLIS", 3_600_000);
  }

  /** Copies one of the files, with its log, into a folder. */
  static synchronized Path copy(String name, Path folder) throws IOException {
    if (left == null) {
      Path made = Files.createTempDirectory(Project.file("formats/target"), "guarded");
      guarded(script("write", made), made).output();
      left = made;
    }
    Path file = Files.copy(left.resolve(name), folder.resolve(name));
    Files.copy(logOf(left.resolve(name)), logOf(file), StandardCopyOption.COPY_ATTRIBUTES);
    return file;
  }

  static Path logOf(Path file) {
    return beside(file, SideFile.Kind.ROLLBACK_LOG);
  }

  static Path displacedOf(Path file) {
    return beside(file, SideFile.Kind.DISPLACED_BYTES);
  }

  private static Path beside(Path file, SideFile.Kind kind) {
    return file.resolveSibling(kind.nameBeside(file.getFileName().toString()));
  }
}
