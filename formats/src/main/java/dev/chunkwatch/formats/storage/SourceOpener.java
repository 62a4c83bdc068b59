package dev.chunkwatch.formats.storage;

import java.io.IOException;

/** Opens one stored file, anew each time. Runs on any thread. */
@FunctionalInterface
public interface SourceOpener {
  ByteSource open() throws IOException;
}
