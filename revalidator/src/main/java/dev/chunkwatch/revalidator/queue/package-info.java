/**
 * Consumes requests, runs them on thread pools and sends the answers. A request's offset is
 * committed only after Kafka has its answer.
 */
package dev.chunkwatch.revalidator.queue;
