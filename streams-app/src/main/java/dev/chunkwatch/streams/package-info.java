/**
 * The monitor: the list of rules, and the Kafka Streams topology that feeds them the log exactly
 * once.
 */
package dev.chunkwatch.streams;
