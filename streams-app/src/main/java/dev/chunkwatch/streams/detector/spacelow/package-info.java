/** Raises {@code space-low}: a file system that a job writes to will soon be full. */
package dev.chunkwatch.streams.detector.spacelow;
