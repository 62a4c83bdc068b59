/**
 * Picks the last valid claim on each chunk, and writes the indexes, object headers and superblock
 * of the salvaged HDF5 file.
 */
package dev.chunkwatch.formats.salvage.hdf5.write;
