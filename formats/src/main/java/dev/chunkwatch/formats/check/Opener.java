package dev.chunkwatch.formats.check;

import java.io.IOException;

/** Opens one stored file, anew each time. Runs on any thread. */
@FunctionalInterface
public interface Opener {
  Source open() throws IOException;
}
