/**
 * The agent that a site runs as root, one on each node, for the spools of all users. Each spool
 * gets a thread of its own.
 */
package dev.chunkwatch.agent.site;
