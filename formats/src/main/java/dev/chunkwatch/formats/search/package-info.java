/** Helps the search for targets to decide about files whose own name does not say what they are. */
package dev.chunkwatch.formats.search;
