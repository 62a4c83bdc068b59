package dev.chunkwatch.agent.translate;

import dev.chunkwatch.schemas.Key;

/** A record for the events topic: its key and the body of its envelope. */
public record OutgoingRecord(Key key, Object body) {}
