/**
 * Checks HDF5 and NetCDF-4 files with the parsers in the packages below. {@link
 * dev.chunkwatch.formats.hdf5.Hdf5Checker} is the entry point.
 */
package dev.chunkwatch.formats.hdf5;
