/**
 * Compares stored bytes with the digests taken when they were written, and decides whether a
 * difference is an edit or damage.
 */
package dev.chunkwatch.revalidator.digests;
