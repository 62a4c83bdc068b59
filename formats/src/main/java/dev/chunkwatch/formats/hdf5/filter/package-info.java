/**
 * Undoes the filters of HDF5's pipeline. The general decompressors come from {@link
 * dev.chunkwatch.formats.codec}; the framings and filters that only HDF5 has are here.
 */
package dev.chunkwatch.formats.hdf5.filter;
