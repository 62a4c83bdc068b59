package dev.chunkwatch.streams.engine;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;

/** Derives ids from causes, so that a replay gives the same ones. */
final class AlertIds {
  private AlertIds() {}

  static String of(Object... parts) {
    try {
      byte[] text = Arrays.toString(parts).getBytes(UTF_8);
      return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(text), 0, 10);
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JVM has SHA-256", e);
    }
  }
}
