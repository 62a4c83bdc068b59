/**
 * Reads the alerts topic for one destination, groups its changes, and retries until they are
 * delivered. Each destination has its own consumer group, so none waits for another.
 */
package dev.chunkwatch.connectors.delivery;
