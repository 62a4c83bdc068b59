package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Writer;

/** Signals a loss between agent and log, which only this key knows of. A Drop event precedes it. */
public record LostBatch(Writer writer, Drop drop) {}
