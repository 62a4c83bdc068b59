/**
 * The journal, a writer's event file, and the spool that holds it. {@link
 * dev.chunkwatch.journal.Entry} and {@link dev.chunkwatch.journal.Segment} state the format.
 */
package dev.chunkwatch.journal;
