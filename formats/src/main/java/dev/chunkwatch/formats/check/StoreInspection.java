package dev.chunkwatch.formats.check;

import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.SourceOpener;
import java.io.Closeable;
import java.io.IOException;

/** The check of a target that keeps each chunk in a file of its own. */
public interface StoreInspection extends Inspection {
  /** Opens a file whose reads are counted. The caller closes it. */
  ByteSource open(SourceOpener file) throws IOException;

  /** Has a file opened, checked and closed, now or later. */
  void check(Chunk chunk, SourceOpener file, PiecewiseCheck check);

  /** Keeps something open until every chunk has been checked. */
  void closeAtEnd(Closeable resource);

  /** Notes a metadata document that was read, so that its digest can be compared. */
  void foundDocument(String key, byte[] content);
}
