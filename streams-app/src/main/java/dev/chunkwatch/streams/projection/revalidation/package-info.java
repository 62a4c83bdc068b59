/**
 * Decides when a revalidator reads a target again, sends it the digests of what was written, and
 * accepts its verdict if that still holds.
 */
package dev.chunkwatch.streams.projection.revalidation;
