/**
 * Works in rounds: reads the journals, merges their events by time, waits for Kafka, and then frees
 * the space. {@link dev.chunkwatch.agent.shipping.Shipper} does one round.
 */
package dev.chunkwatch.agent.shipping;
