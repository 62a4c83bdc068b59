package dev.chunkwatch.formats.storage;

import java.io.IOException;

/** A file is no longer the one that was listed or opened. */
public final class FileChangedException extends IOException {
  private static final long serialVersionUID = 1;

  public FileChangedException() {
    super("it was replaced while it was read");
  }
}
