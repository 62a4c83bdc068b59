/**
 * The entry point. The packages below hold the commands, and are the only place where the parts of
 * Chunkwatch are wired together.
 */
package dev.chunkwatch.cli;
