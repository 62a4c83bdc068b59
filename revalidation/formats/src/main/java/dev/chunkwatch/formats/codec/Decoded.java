package dev.chunkwatch.formats.codec;

import java.nio.ByteBuffer;

/**
 * What a decompressor produced.
 *
 * @param bytes between position and limit; the array behind them may be longer, and when it was
 *     made during a chunk's check it is reused after that check (see {@link Scratch})
 * @param vouched whether a checksum in the stream covered all of them
 */
public record Decoded(ByteBuffer bytes, boolean vouched) {}
