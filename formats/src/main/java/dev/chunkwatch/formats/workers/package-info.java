/**
 * Reads and decodes chunks on several threads, within limits on threads and memory. A chunk that
 * fails is read a second time.
 */
package dev.chunkwatch.formats.workers;
