/**
 * Salvages HDF5 and NetCDF-4 files in three steps: read what is left of the objects ({@code
 * model}), find chunks ({@code claim}), and write new indexes and headers ({@code write}).
 */
package dev.chunkwatch.formats.salvage.hdf5;
