/**
 * Checks Zarr 2 and 3 stores by walking their groups, arrays and chunk keys. {@link
 * dev.chunkwatch.formats.zarr.ZarrChecker} is the entry point.
 */
package dev.chunkwatch.formats.zarr;
