/**
 * Sorted, searchable lists of a site's jobs, targets and alerts, kept in bounded memory. A list may
 * lack old rows, so no gate is decided from it.
 */
package dev.chunkwatch.queries.listing;
