/**
 * Parsers for the structures of the HDF5 File Format Specification, version 4, whose sections the
 * comments cite. They throw or hand on a defect where bytes cannot be right, and judge no further.
 */
package dev.chunkwatch.formats.hdf5.structure;
