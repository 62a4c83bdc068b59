/** Raises {@code open-storm}: jobs open files too fast on a shared file system. */
package dev.chunkwatch.streams.detector.openstorm;
