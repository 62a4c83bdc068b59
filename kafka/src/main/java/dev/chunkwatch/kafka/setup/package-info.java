/**
 * Which topics Chunkwatch needs and how they are configured, and the code that checks and creates
 * them.
 */
package dev.chunkwatch.kafka.setup;
