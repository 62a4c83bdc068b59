/**
 * Narrows what the bytes alone leave in doubt by what watched jobs wrote: gaps, and chunks whose
 * codec cannot be decoded.
 */
package dev.chunkwatch.revalidator.history;
