/**
 * What is known of each target: whether it exists, who is writing it, what they have flushed, and
 * how they ended.
 */
package dev.chunkwatch.streams.projection.file;
