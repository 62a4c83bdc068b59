/**
 * Salvages a NetCDF-3 file by copying it with a record count that matches the records that are
 * whole on disk.
 */
package dev.chunkwatch.formats.salvage.netcdf3;
