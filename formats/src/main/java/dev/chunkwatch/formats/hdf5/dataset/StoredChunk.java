package dev.chunkwatch.formats.hdf5.dataset;

import java.util.List;

/**
 * An entry of a chunk index.
 *
 * @param position its place in the chunk grid
 * @param size how many bytes are stored
 * @param mask a set bit for each filter of the pipeline that was skipped
 */
public record StoredChunk(List<Long> position, long address, long size, int mask) {}
