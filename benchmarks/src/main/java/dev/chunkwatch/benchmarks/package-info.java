/** Benchmarks of the monitor and of replay, which run real processes against a real broker. */
package dev.chunkwatch.benchmarks;
