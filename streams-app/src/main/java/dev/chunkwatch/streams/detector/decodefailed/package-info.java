/** Raises {@code decode-failed}: a job or a revalidator could not decode a chunk. */
package dev.chunkwatch.streams.detector.decodefailed;
