/**
 * Post-mortems. {@link dev.chunkwatch.streams.replay.Replayer} runs stored events through the
 * engine again, publishes nothing, and returns the story of what happened.
 */
package dev.chunkwatch.streams.replay;
