/** The commands that each run one role as a process of its own, and stop it cleanly on a signal. */
package dev.chunkwatch.cli.roles;
