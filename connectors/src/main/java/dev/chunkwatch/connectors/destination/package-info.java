/**
 * Turns the {@code notify.NAME.*} settings into destinations, each with a connector and a route
 * that selects its alerts.
 */
package dev.chunkwatch.connectors.destination;
