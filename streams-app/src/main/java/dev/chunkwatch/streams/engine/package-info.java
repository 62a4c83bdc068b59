/**
 * Runs rules over one partition of the log, in three phases. It knows no Kafka and no clock but the
 * log's, so the same records always give the same results.
 */
package dev.chunkwatch.streams.engine;
