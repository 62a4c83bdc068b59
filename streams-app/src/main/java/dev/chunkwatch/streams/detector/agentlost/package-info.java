/** Raises {@code agent-lost}: a node where a job has open targets has gone silent. */
package dev.chunkwatch.streams.detector.agentlost;
