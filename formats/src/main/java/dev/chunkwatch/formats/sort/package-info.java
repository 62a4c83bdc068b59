/** Sorts more lines than fit in memory. Manifests, printed findings and salvage claims use it. */
package dev.chunkwatch.formats.sort;
