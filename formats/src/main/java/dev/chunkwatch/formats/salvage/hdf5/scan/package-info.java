/**
 * Finds what an HDF5 file's pointers no longer lead to, by one pass over its bytes, and adds it to
 * the tree of objects.
 */
package dev.chunkwatch.formats.salvage.hdf5.scan;
