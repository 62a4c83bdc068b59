/** This process itself: how it ends when it fails, and the limits that it runs under. */
package dev.chunkwatch.cli.process;
