/**
 * Runs the engine in Kafka Streams: feeds it the log exactly once, keeps its state in RocksDB, and
 * writes its outputs to their topics.
 */
package dev.chunkwatch.streams.topology;
