/**
 * Checks Zarr 2 and 3 stores, in folders and in zip files. Names follow the Zarr specifications; a
 * new codec is a line in {@link dev.chunkwatch.formats.zarr.Codecs}.
 */
package dev.chunkwatch.formats.zarr;
