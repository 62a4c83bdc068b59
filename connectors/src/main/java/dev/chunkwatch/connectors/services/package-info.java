/**
 * One connector for each kind of service, all listed in {@code ConnectorTypes}, and the HTTP and
 * file code that they share.
 */
package dev.chunkwatch.connectors.services;
