/**
 * What happened to a target's data: the log of its writes, how it was saved, which chunks were
 * rewritten, and what was cut off or is known to be flawed.
 */
package dev.chunkwatch.streams.projection.content;
