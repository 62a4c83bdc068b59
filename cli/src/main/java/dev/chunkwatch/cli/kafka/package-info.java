/**
 * How commands reach Kafka, embedded or not: connecting, creating the topics, reading them and
 * asking the monitor.
 */
package dev.chunkwatch.cli.kafka;
