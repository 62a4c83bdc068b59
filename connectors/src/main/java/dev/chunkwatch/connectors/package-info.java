/**
 * Sends alerts to other services. {@code Notifier} is the role that does so, and {@code
 * ArchiveSink} is a Kafka Connect plug-in, whose class name is in users' configuration.
 */
package dev.chunkwatch.connectors;
