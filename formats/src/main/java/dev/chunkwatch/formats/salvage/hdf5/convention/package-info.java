/**
 * What netCDF, anndata, pynwb and pandas need of an HDF5 file beyond its being sound, and the
 * repairs that give it to them.
 */
package dev.chunkwatch.formats.salvage.hdf5.convention;
