/**
 * How a command finds its Kafka, which is a site's cluster or the embedded stack, and the command
 * that creates the topics.
 */
package dev.chunkwatch.cli.kafka;
