/**
 * The last phase: rules that write the state of targets, jobs and agents to the compacted topics,
 * after all else has reacted.
 */
package dev.chunkwatch.streams.publish;
