/** Raises {@code unflushed-swmr}: a SWMR file holds data that no flush has made reachable. */
package dev.chunkwatch.streams.detector.unflushedswmr;
