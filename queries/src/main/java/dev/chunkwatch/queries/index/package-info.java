/**
 * Keeps a copy of the monitor's topics on disk, so that finding one job or file costs the same
 * however long the site's history is.
 */
package dev.chunkwatch.queries.index;
