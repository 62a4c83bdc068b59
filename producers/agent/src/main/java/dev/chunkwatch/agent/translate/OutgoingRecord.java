package dev.chunkwatch.agent.translate;

import dev.chunkwatch.schemas.Key;

/** A record for the log: an envelope's body and its key. */
public record OutgoingRecord(Key key, Object body) {}
