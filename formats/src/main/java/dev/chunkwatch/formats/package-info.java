/**
 * Checks HDF5, NetCDF and Zarr targets chunk by chunk. The {@code verify} command and the
 * revalidator both enter through {@link dev.chunkwatch.formats.Verifier}.
 */
package dev.chunkwatch.formats;
