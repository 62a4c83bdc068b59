/** Raises {@code missing-close}: a writer died before it had finished a target. */
package dev.chunkwatch.streams.detector.missingclose;
