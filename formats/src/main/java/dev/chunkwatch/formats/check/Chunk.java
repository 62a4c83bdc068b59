package dev.chunkwatch.formats.check;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A stored chunk: what it covers and where its bytes lie.
 *
 * @param array its dataset, variable or array, without a leading slash
 * @param position its place in the chunk grid; empty for an array that is stored in one piece
 * @param region the elements it covers, clipped to the array's shape
 * @param key its key in a Zarr store; null when it lies in the target file itself
 * @param offset where its bytes start in that file
 * @param length how many bytes are stored
 */
public record Chunk(
    String array,
    List<Long> position,
    List<Finding.Range> region,
    @Nullable String key,
    long offset,
    long length) {}
