/**
 * The agent's use of a spool folder: its lock, the journals to follow, the progress saved beside
 * each, and clean-up. Nothing in a spool is trusted.
 */
package dev.chunkwatch.agent.spool;
