package dev.chunkwatch.console.pages;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Base64;
import java.util.Objects;
import java.util.stream.Stream;

/** What every page carries inline, so that it needs no second request and can be saved whole. */
enum InlineAsset {
  STYLE("console.css"),
  SCRIPT("session.js", "console.js");

  private final String text;

  InlineAsset(String... names) {
    text = Stream.of(names).map(InlineAsset::read).collect(joining("\n"));
  }

  /** Reads a resource of this package. */
  static String read(String name) {
    try (InputStream in =
        Objects.requireNonNull(InlineAsset.class.getResourceAsStream(name), name)) {
      return new String(in.readAllBytes(), UTF_8).replace("\r\n", "\n");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Html html() {
    return new Html(text);
  }

  /** The hash by which a content security policy allows it. */
  String policySource() {
    try {
      byte[] hash = MessageDigest.getInstance("SHA-256").digest(text.getBytes(UTF_8));
      return "'sha256-" + Base64.getEncoder().encodeToString(hash) + "'";
    } catch (NoSuchAlgorithmException e) {
      throw new AssertionError("every JVM has SHA-256", e);
    }
  }
}
