/**
 * The general-purpose decompressors and checksums that HDF5 filters and Zarr codecs share. Output
 * is always bounded, and bad input is a {@link dev.chunkwatch.formats.check.Defect}.
 */
package dev.chunkwatch.formats.codec;
