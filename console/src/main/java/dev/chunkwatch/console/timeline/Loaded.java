package dev.chunkwatch.console.timeline;

import org.jspecify.annotations.Nullable;

/**
 * Something that is read from Kafka on demand. With neither part, it is still loading. With both,
 * the value is an older one.
 */
public record Loaded<T>(@Nullable T value, @Nullable String problem) {}
