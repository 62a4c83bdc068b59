/**
 * Whether each node's agent is heard from, and what a silence means for the targets and jobs that
 * work there.
 */
package dev.chunkwatch.streams.projection.node;
