package dev.chunkwatch.cli.verify;

import dev.chunkwatch.formats.Verifier;
import dev.chunkwatch.formats.VerifyOptions;
import java.nio.file.Path;

/**
 * Checks a tiny local store, and drops the verdict. Java loads and links code at its first use, and
 * this lets it do so while the first requests to a server are under way.
 */
final class WarmUp {
  private WarmUp() {}

  /** Returns at once. */
  static void start(Verifier verifier) {
    Path sample = Path.of(System.getProperty("chunkwatch.home", ""), "libexec", "sample.zarr");
    Thread thread = new Thread(() -> check(verifier, sample), "chunkwatch-warm-up");
    thread.setDaemon(true);
    thread.start();
  }

  private static void check(Verifier verifier, Path sample) {
    try {
      verifier.verify(sample, VerifyOptions.DEFAULT);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
