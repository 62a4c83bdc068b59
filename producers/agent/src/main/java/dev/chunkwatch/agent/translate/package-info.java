/**
 * Validates journal entries, turns them into events and groups those into Kafka records, all within
 * a fixed memory budget.
 */
package dev.chunkwatch.agent.translate;
