/**
 * Targets in S3 buckets and on web servers, behind the storage interface. Only {@link
 * dev.chunkwatch.formats.remote.Locations} leads here, and only for what a user typed.
 */
package dev.chunkwatch.formats.remote;
