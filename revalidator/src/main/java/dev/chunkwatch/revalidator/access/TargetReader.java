package dev.chunkwatch.revalidator.access;

import dev.chunkwatch.formats.Verifier;
import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.LocalStorage;
import dev.chunkwatch.formats.workers.MeteredSource;
import java.io.IOException;
import java.nio.file.Path;

/**
 * Opens a target's files for the revalidator's own reads, under the verifier's roots and read rate.
 */
public record TargetReader(
    Verifier verifier, VerifyOptions options, LocalStorage roots, Path target) {
  public ByteSource open() throws IOException {
    return metered(target);
  }

  /** Opens one file of a store. */
  public ByteSource open(String key) throws IOException {
    return metered(target.resolve(key));
  }

  private ByteSource metered(Path path) throws IOException {
    return new MeteredSource(roots.locate(path).open(), options.onRead());
  }
}
