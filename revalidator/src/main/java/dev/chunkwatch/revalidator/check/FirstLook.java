package dev.chunkwatch.revalidator.check;

import dev.chunkwatch.formats.storage.KnownFolders;
import dev.chunkwatch.revalidator.access.TargetSnapshot;
import java.nio.file.Path;

/**
 * A snapshot that stops early in a large store, and the listings that it took. A check goes on from
 * those, so that it lists each folder only once more, at its end.
 *
 * @param target its path without links
 */
public record FirstLook(Path target, TargetSnapshot snapshot, KnownFolders folders) {
  static final long MAX_FILES = 2000;

  /** Whether it has seen all files of the target. */
  public boolean isComplete() {
    return snapshot.files() <= MAX_FILES;
  }
}
