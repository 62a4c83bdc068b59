/** Raises {@code write-conflict}: writers undid each other's work. */
package dev.chunkwatch.streams.detector.writeconflict;
