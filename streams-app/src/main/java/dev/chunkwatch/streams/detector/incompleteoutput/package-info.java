/** Raises {@code incomplete-output}: declared data or expected files were never written. */
package dev.chunkwatch.streams.detector.incompleteoutput;
