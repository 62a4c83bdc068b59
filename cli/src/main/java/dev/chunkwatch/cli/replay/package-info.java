/**
 * The {@code replay} command: its flags, and printing the story. The replay itself is in {@code
 * dev.chunkwatch.streams.replay}.
 */
package dev.chunkwatch.cli.replay;
