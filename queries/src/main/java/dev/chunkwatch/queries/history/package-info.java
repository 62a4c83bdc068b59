/**
 * A file's history: what watched jobs wrote to it since it was last created or emptied, across its
 * renames. Salvage uses it to find chunks that the file's own metadata has lost.
 */
package dev.chunkwatch.queries.history;
