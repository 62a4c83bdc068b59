/** Raises {@code close-hang}: some ranks wait in a collective call for others that do not come. */
package dev.chunkwatch.streams.detector.closehang;
