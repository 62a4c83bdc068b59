package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Writer;

/**
 * Signals that a batch never reached the log. Only its key knows that. A Drop event comes first.
 */
public record LostBatch(Writer writer, Drop drop) {}
