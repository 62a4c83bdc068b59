/**
 * What a connector implements and what it is given. Start at {@code Connector} to support another
 * service.
 */
package dev.chunkwatch.connectors.api;
