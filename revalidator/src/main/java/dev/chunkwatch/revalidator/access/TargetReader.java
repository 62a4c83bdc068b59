package dev.chunkwatch.revalidator.access;

import dev.chunkwatch.formats.MeteredSource;
import dev.chunkwatch.formats.Options;
import dev.chunkwatch.formats.Verifier;
import dev.chunkwatch.formats.check.Source;
import dev.chunkwatch.formats.io.Roots;
import java.io.IOException;
import java.nio.file.Path;

/** The revalidator's own reads of a target, under the verifier's roots and read rate. */
public record TargetReader(Verifier verifier, Options options, Roots roots, Path target) {
  public Source open() throws IOException {
    return metered(target);
  }

  /** Opens one file of a store. */
  public Source open(String key) throws IOException {
    return metered(target.resolve(key));
  }

  private Source metered(Path path) throws IOException {
    return new MeteredSource(roots.open(path), options.onRead());
  }
}
