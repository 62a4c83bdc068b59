/**
 * Takes a renamed target's state, alerts and later events to the key of its new path, also when the
 * rename itself was not captured.
 */
package dev.chunkwatch.streams.projection.rename;
