/**
 * Tells whether a writer's process is alive and how it ended, from {@code /proc} and from what its
 * parent reported.
 */
package dev.chunkwatch.agent.liveness;
