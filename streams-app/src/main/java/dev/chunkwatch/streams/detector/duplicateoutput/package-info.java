/** Raises {@code duplicate-output}: several of a job's files hold the same data. */
package dev.chunkwatch.streams.detector.duplicateoutput;
