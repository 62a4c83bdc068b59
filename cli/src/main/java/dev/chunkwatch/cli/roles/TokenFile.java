package dev.chunkwatch.cli.roles;

import dev.chunkwatch.cli.config.TextFile;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.schemas.Shell;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.HexFormat;

/** The owner-only file that holds a console's token. */
public final class TokenFile {
  private static final int MAX_FILE_BYTES = 4096;

  private TokenFile() {}

  /** Reads the token, and makes one if the file is not there. */
  public static String read(Path file) throws IOException {
    if (!Files.exists(file)) {
      create(file.toAbsolutePath());
    }
    String token =
        Files.isRegularFile(file) && Files.size(file) < MAX_FILE_BYTES
            ? TextFile.read(file, "token").strip()
            : "";
    // These need no escaping in a link or a header.
    if (!token.matches("[\\w.~-]{20,200}")) {
      throw new Refusal(
          file + " holds no token of 20 to 200 letters and digits; name a new file to get one");
    }
    if (!PosixFilePermissions.toString(Files.getPosixFilePermissions(file)).endsWith("------")) {
      throw new Refusal(
          "others may use the token in %s; run chmod 600 %s"
              .formatted(file, Shell.quote(file.toString())));
    }
    return token;
  }

  /** Creates the file atomically, so that consoles which start together get the same token. */
  private static void create(Path file) throws IOException {
    Path folder = file.getParent();
    if (folder == null || !Files.isDirectory(folder)) {
      throw new Refusal("there is no folder " + folder + " to keep the token in");
    }
    byte[] random = new byte[24];
    new SecureRandom().nextBytes(random);
    Path draft = Files.createTempFile(folder, "draft", "");
    try {
      Files.createLink(file, Files.writeString(draft, HexFormat.of().formatHex(random) + "\n"));
    } catch (FileAlreadyExistsException e) {
      // Another console was first, and its token counts.
    } finally {
      Files.delete(draft);
    }
  }
}
