/**
 * Verifies and salvages HDF5, NetCDF and Zarr targets, without Kafka. Callers use {@link
 * dev.chunkwatch.formats.Verifier}, {@code Salvager} and {@code TargetSearch}.
 */
package dev.chunkwatch.formats;
