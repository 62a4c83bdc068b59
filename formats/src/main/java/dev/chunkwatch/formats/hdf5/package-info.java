/**
 * Judges HDF5 and NetCDF-4 files from what the {@code structure} parsers and the {@code filter}
 * pipeline find. {@link dev.chunkwatch.formats.hdf5.Hdf5Checker} is the way in.
 */
package dev.chunkwatch.formats.hdf5;
