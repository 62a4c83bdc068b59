/**
 * The site agent's socket. It knows its caller from the kernel, and answers with the agent's Kafka
 * credential, so that users need none and see only what is theirs.
 */
package dev.chunkwatch.queries.site;
