package dev.chunkwatch.formats.check;

import java.io.Closeable;
import java.io.IOException;

/** The check of a target that keeps each chunk in a file of its own. */
public interface StoreInspection extends Inspection {
  /** Opens a file whose reads are counted. The caller closes it. */
  Source open(Opener file) throws IOException;

  /** Has a file opened, checked and closed, now or later. */
  void check(Chunk chunk, Opener file, PiecewiseCheck check);

  /** Keeps something open until every chunk has been checked. */
  void closeAtEnd(Closeable resource);

  /** Notes a metadata document that was read, so that its digest can be compared. */
  void foundDocument(String key, byte[] content);
}
