package dev.chunkwatch.cli.config;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.cli.terminal.Refusal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Reads a file that a person wrote, in whatever way their editor saved it. */
public final class TextFile {
  private static final int MAX_BYTES = 1 << 20;

  private TextFile() {}

  /** {@code kind} names the file in a refusal, as in "cannot read the settings file". */
  public static String read(Path file, String kind) {
    byte[] bytes;
    try (var in = Files.newInputStream(file)) {
      bytes = in.readNBytes(MAX_BYTES + 1);
    } catch (IOException e) {
      String why = Files.exists(file) ? "it is not a readable file" : "it does not exist";
      throw new Refusal("cannot read the %s file %s: %s".formatted(kind, file, why), e);
    }
    if (bytes.length > MAX_BYTES) {
      throw new Refusal("%s is too large to be a %s file".formatted(file, kind));
    }
    // Neither byte of UTF-16's byte-order mark occurs in UTF-8.
    boolean wide = bytes.length > 1 && (bytes[0] == (byte) 0xff || bytes[0] == (byte) 0xfe);
    return new String(bytes, wide ? UTF_16 : UTF_8).replaceFirst("^\ufeff", "");
  }
}
