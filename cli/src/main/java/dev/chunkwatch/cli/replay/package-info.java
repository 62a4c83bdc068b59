/** The {@code replay} command: its flags, and a story as it reads on a terminal. */
package dev.chunkwatch.cli.replay;
