/**
 * What is known of each job: its runs, tasks, attempts, MPI launches, targets and expected files,
 * and whether it has settled.
 */
package dev.chunkwatch.streams.projection.job;
