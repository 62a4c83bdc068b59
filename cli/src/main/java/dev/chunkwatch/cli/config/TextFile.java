package dev.chunkwatch.cli.config;

import dev.chunkwatch.cli.terminal.Refusal;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;

/**
 * Reads a small file that a person wrote. It must be UTF-8, and may start with a byte-order mark.
 */
public final class TextFile {
  private static final int MAX_BYTES = 1 << 20;
  private static final String BYTE_ORDER_MARK = "\ufeff";

  private TextFile() {}

  /** {@code kind} names the file in a refusal, as in "cannot read the settings file". */
  public static String read(Path file, String kind) {
    String cannotRead = "cannot read the %s file %s: ".formatted(kind, file);
    byte[] bytes;
    try (InputStream in = Files.newInputStream(file)) {
      bytes = in.readNBytes(MAX_BYTES + 1);
    } catch (IOException e) {
      throw new Refusal(
          cannotRead + (Files.exists(file) ? "it is not a readable file" : "it does not exist"), e);
    }
    if (bytes.length > MAX_BYTES) {
      throw new Refusal("%s is too large to be a %s file".formatted(file, kind));
    }
    ByteBuffer input = ByteBuffer.wrap(bytes);
    String text;
    try {
      text = StandardCharsets.UTF_8.newDecoder().decode(input).toString();
    } catch (CharacterCodingException e) {
      long line = 1 + IntStream.range(0, input.position()).filter(i -> bytes[i] == '\n').count();
      throw new Refusal(
          cannotRead + "line " + line + " is not UTF-8 text; save the file as UTF-8", e);
    }
    // UTF-16 without a byte-order mark is valid UTF-8 in which every other byte is zero.
    if (text.indexOf(0) >= 0) {
      throw new Refusal(
          cannotRead + "it holds zero bytes, so it is not UTF-8 text; save the file as UTF-8");
    }
    return text.startsWith(BYTE_ORDER_MARK) ? text.substring(1) : text;
  }
}
