/**
 * Takes alerts to where people look. Each destination is an outlet with a connector, a backlog and
 * a courier of its own, so that none waits for another.
 */
package dev.chunkwatch.connectors;
