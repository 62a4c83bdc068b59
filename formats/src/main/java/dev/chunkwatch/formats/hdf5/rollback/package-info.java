/**
 * Reads what the write guard leaves of an HDF5 file: its rollback log, the mark of a restore, and
 * the bytes that a restore displaced. Nothing here writes to any of them.
 */
package dev.chunkwatch.formats.hdf5.rollback;
