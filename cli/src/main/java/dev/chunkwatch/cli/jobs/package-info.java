/**
 * The flags and the printing of status, alerts, acknowledge and the summary that run prints. The
 * queries module makes their decisions.
 */
package dev.chunkwatch.cli.jobs;
