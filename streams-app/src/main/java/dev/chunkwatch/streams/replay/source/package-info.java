/**
 * Where a replay gets its records: the part of the event log that the index names for a selection,
 * or a file that was exported from it.
 */
package dev.chunkwatch.streams.replay.source;
