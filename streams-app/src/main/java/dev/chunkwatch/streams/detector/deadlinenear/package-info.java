/** Raises {@code deadline-near}: a job nears its time limit with unflushed data. */
package dev.chunkwatch.streams.detector.deadlinenear;
