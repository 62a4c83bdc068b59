/**
 * The salvage command: which files to take, what is known of them from outside, and how the result
 * is told.
 */
package dev.chunkwatch.cli.salvage;
