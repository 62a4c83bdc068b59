/** Raises {@code capture-gap}: events were dropped, or part of a job ran unwatched. */
package dev.chunkwatch.streams.detector.capturegap;
