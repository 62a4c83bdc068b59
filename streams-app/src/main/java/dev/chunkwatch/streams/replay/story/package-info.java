/**
 * The result of a replay, as immutable records that commands print and the console draws. Their
 * component names are fields of the console's JSON.
 */
package dev.chunkwatch.streams.replay.story;
