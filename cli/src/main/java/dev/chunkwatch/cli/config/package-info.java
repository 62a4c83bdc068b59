/**
 * Reads what a user configures: environment variables, the settings file, {@code --set} and the
 * Kafka client file.
 */
package dev.chunkwatch.cli.config;
