/**
 * Salvages a Zarr store by listing the regions that must be written again. The store itself is not
 * copied.
 */
package dev.chunkwatch.formats.salvage.zarr;
