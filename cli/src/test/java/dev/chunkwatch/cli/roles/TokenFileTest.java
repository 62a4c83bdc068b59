package dev.chunkwatch.cli.roles;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TokenFileTest {
  @TempDir Path folder;

  @Test
  void aTokenIsMadeOncePerFile() throws IOException {
    String token = TokenFile.read(folder.resolve("a"));

    assertThat(TokenFile.read(folder.resolve("a"))).isEqualTo(token);
    assertThat(TokenFile.read(folder.resolve("b"))).isNotEqualTo(token);
    assertThat(folder.toFile().list()).containsExactlyInAnyOrder("a", "b");
  }

  @Test
  void aTokenThatIsShortOrThatOthersCanReadIsRefused() throws IOException {
    Path file = folder.resolve("token");
    TokenFile.read(file);

    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r--r--"));
    assertThatThrownBy(() -> TokenFile.read(file)).hasMessageContaining("chmod 600");
    Files.writeString(file, "secret\n");
    assertThatThrownBy(() -> TokenFile.read(file)).hasMessageContaining("holds no token");
    assertThatThrownBy(() -> TokenFile.read(folder.resolve("no/token")))
        .hasMessageContaining("no folder");
  }
}
