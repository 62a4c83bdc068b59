package dev.chunkwatch.formats.salvage;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OutputAccessTest {
  @TempDir Path temp;

  @ParameterizedTest
  @CsvSource({
    "rwxr-xr-x, rw-r--r--, out, EVERYONE",
    "rwxr-xr-x, rw-------, out, OWNER",
    "rwxr-xr-x, rw-r-----, out, OWNER",
    "rwxr-xr-x, rw----r--, out, OWNER",
    "rwxr-x---, rw-r--r--, out, OWNER",
    "rwx------, rw-r--r--, folder/out, EVERYONE"
  })
  void aCopyIsForEveryoneOnlyIfItsOriginalIs(
      String folderMode, String fileMode, String copy, OutputAccess expected) throws IOException {
    Path file = Files.createFile(Files.createDirectory(temp.resolve("folder")).resolve("file"));
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString(fileMode));
    Files.setPosixFilePermissions(file.getParent(), PosixFilePermissions.fromString(folderMode));

    assertThat(OutputAccess.forCopy(file, temp.resolve(copy))).isEqualTo(expected);
  }

  @Test
  void aDraftHasItsModeBeforeAnythingIsWritten() throws IOException {
    try (SalvageOutput output = new SalvageOutput(temp.resolve("out"), OutputAccess.OWNER);
        Stream<Path> drafts = Files.list(temp)) {
      assertThat(Files.getPosixFilePermissions(drafts.findFirst().orElseThrow()))
          .isEqualTo(PosixFilePermissions.fromString("rw-------"));
      output.publish();
    }
  }
}
