/**
 * Post-mortems: {@link dev.chunkwatch.streams.replay.Replay} runs a recorded history through the
 * rules again, publishes nothing, and tells its story.
 */
package dev.chunkwatch.streams.replay;
