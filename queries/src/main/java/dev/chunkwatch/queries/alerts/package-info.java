/**
 * Finds, filters and sums up alerts, and acknowledges or resolves them. It also decides which state
 * of an alert calls for a response.
 */
package dev.chunkwatch.queries.alerts;
