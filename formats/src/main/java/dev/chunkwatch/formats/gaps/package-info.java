/** Finds the parts of arrays that read, but appear to hold no data. */
package dev.chunkwatch.formats.gaps;
