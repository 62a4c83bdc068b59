/**
 * Counts the files and stores that match a job's expected glob, and names the gaps in a numbered
 * series of them.
 */
package dev.chunkwatch.revalidator.census;
