/** Raises {@code guard-skipped}: the guard that a job asked for does not protect a file. */
package dev.chunkwatch.streams.detector.guardskipped;
