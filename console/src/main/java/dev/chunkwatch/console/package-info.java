/**
 * The console's server: it follows the topics, guards its door, and answers with pages and JSON. It
 * keeps nothing that is not in Kafka, so any number can run.
 */
package dev.chunkwatch.console;
