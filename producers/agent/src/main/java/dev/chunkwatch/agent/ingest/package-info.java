/**
 * Plays the recordings of {@code run --record} through a shipper, so that they give the events that
 * an agent on the node would have sent.
 */
package dev.chunkwatch.agent.ingest;
