/**
 * The commands that tell people about their jobs: status, alerts, and the summary that run prints.
 */
package dev.chunkwatch.cli.jobs;
