/**
 * The {@code salvage} command: its flags, the files to take, and printing the reports. Recovery is
 * in {@code formats.salvage}, and the history of a file in {@code queries.history}.
 */
package dev.chunkwatch.cli.salvage;
