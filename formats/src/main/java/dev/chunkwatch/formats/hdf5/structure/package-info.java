/**
 * Parses the superblock, B-trees, heaps and object headers. Comments cite sections of the HDF5 File
 * Format Specification, version 4. Bytes that cannot be right are a {@code Defect}.
 */
package dev.chunkwatch.formats.hdf5.structure;
