/** Raises {@code content-mismatch}: the stored bytes are not those that the job wrote. */
package dev.chunkwatch.streams.detector.contentmismatch;
