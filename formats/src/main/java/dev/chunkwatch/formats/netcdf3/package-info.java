/**
 * Checks NetCDF-3 files (CDF-1, CDF-2 and CDF-5). Names follow the grammar in the "NetCDF Classic
 * Format Specification" and PnetCDF's "CDF-5 file format specification".
 */
package dev.chunkwatch.formats.netcdf3;
