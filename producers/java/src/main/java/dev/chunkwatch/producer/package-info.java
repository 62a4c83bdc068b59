/**
 * The public API for writers on the JVM, which needs no preload. No call throws or waits for Kafka,
 * and any thread may make one. Start at {@link dev.chunkwatch.producer.Chunkwatch}.
 */
package dev.chunkwatch.producer;
