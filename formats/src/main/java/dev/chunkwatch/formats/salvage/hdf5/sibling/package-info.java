/**
 * Completes a salvaged HDF5 file with attributes, coordinates and descriptions from a healthy
 * sibling.
 */
package dev.chunkwatch.formats.salvage.hdf5.sibling;
