/**
 * Keeps the embedded stack's data folder under its cap and its retention. The oldest settled
 * history goes first, and what a firing alert or a running job needs stays.
 */
package dev.chunkwatch.cli.stack.cap;
