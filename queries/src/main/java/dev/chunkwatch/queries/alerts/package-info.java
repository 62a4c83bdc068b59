/**
 * Finds alerts by job, incident or id, and acknowledges them. It also decides which state of an
 * alert calls for a response.
 */
package dev.chunkwatch.queries.alerts;
