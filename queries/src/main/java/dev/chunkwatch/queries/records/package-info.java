/**
 * Looks up the records that the monitor has published, and follows their changes. Every answer in
 * this module is computed from a {@code RecordSource}, wherever the records come from.
 */
package dev.chunkwatch.queries.records;
