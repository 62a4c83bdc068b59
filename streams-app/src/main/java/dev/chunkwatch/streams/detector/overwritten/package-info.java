/** Raises {@code overwritten}: a job destroyed finished data. */
package dev.chunkwatch.streams.detector.overwritten;
