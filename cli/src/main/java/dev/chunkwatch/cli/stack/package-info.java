/**
 * The embedded stack: a broker, a monitor and a revalidator in one process, for users who have no
 * Kafka cluster.
 */
package dev.chunkwatch.cli.stack;
