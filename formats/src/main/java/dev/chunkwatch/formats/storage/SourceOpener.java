package dev.chunkwatch.formats.storage;

import java.io.IOException;

/** Opens one stored file, anew each time. Runs on any thread. */
@FunctionalInterface
public interface SourceOpener {
  ByteSource open() throws IOException;

  /** Says that the file will be read soon, so that a distant storage can fetch it meanwhile. */
  default void expect() {}
}
