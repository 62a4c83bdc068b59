/**
 * The {@code verify} command: it finds targets, has them checked and prints their verdicts. It
 * needs no Kafka.
 */
package dev.chunkwatch.cli.verify;
