/**
 * The {@code ingest} command: it ships to Kafka the recordings that {@code run --record} left in a
 * shared folder.
 */
package dev.chunkwatch.cli.ingest;
