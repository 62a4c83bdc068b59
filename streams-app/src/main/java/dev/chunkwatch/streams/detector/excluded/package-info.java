/**
 * Raises {@code excluded}: a job used a folder or a program that the site excludes from capture.
 */
package dev.chunkwatch.streams.detector.excluded;
