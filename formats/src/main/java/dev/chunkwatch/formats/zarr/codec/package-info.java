/**
 * Decodes Zarr chunks and shards. A codec that only Zarr has is registered in {@link
 * dev.chunkwatch.formats.zarr.codec.ZarrCodecs}.
 */
package dev.chunkwatch.formats.zarr.codec;
