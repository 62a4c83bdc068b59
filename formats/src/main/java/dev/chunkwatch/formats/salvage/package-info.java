/**
 * Gets the data back from what a killed writer or later damage left behind. Reads the original and
 * never changes it.
 */
package dev.chunkwatch.formats.salvage;
