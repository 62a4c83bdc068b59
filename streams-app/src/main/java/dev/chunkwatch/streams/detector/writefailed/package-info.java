/** Raises {@code write-failed}: a write, sync, close or rename failed. */
package dev.chunkwatch.streams.detector.writefailed;
