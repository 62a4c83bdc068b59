/**
 * The revalidator: it takes requests from Kafka, reads again what they name, and appends what it
 * found to the log. Only {@link dev.chunkwatch.revalidator.Revalidator} and its sender know Kafka.
 */
package dev.chunkwatch.revalidator;
