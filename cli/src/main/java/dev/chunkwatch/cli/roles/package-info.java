/**
 * The commands that each run one role as a process of its own. They serve its health over HTTP, and
 * stop it cleanly on a signal.
 */
package dev.chunkwatch.cli.roles;
