/**
 * Parses the JSON documents of Zarr 2 and 3 into shapes, chunk grids, key encodings and data types.
 * Names follow the Zarr specifications.
 */
package dev.chunkwatch.formats.zarr.metadata;
