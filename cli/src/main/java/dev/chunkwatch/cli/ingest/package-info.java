/** The {@code ingest} command: what {@code run --record} left in a shared folder goes to Kafka. */
package dev.chunkwatch.cli.ingest;
