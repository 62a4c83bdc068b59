/**
 * Computes the answer to one request: a verdict, a stamp or the state of one chunk. It knows
 * nothing of Kafka or of other requests.
 */
package dev.chunkwatch.revalidator.check;
