/**
 * Finds the chunks of a damaged HDF5 file: by its own indexes, by its recorded writes, and by
 * carving its raw bytes. Each find is a claim that certain bytes are a certain chunk.
 */
package dev.chunkwatch.formats.salvage.hdf5.claim;
