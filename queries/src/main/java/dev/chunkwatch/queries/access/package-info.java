/**
 * Serves an index on a Unix socket that only its owner can reach, and lets commands use it. A
 * command that gets no answer there reads Kafka itself.
 */
package dev.chunkwatch.queries.access;
