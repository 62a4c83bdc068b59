/**
 * The agent: the one process per spool that ships journals to Kafka and notices the deaths of their
 * writers. {@link dev.chunkwatch.agent.Agent} runs it for one user.
 */
package dev.chunkwatch.agent;
