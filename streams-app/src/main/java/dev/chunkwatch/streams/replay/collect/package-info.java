/**
 * Builds a story while the engine replays the records. Each list has a size limit, so that a long
 * job needs little more memory than a short one.
 */
package dev.chunkwatch.streams.replay.collect;
