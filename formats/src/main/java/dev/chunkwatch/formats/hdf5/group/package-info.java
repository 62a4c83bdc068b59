/**
 * Parses the links of HDF5 groups and the attributes of any object, which are stored alike.
 * Comments cite sections of the HDF5 File Format Specification, version 4.
 */
package dev.chunkwatch.formats.hdf5.group;
