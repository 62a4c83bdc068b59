package dev.chunkwatch.agent;

import dev.chunkwatch.schemas.Key;

/** A record for the log: an envelope's body and its key. */
record Outgoing(Key key, Object body) {}
