/**
 * The connector of type {@code mail}: who gets a message, what it says, and how it reaches an SMTP
 * server.
 */
package dev.chunkwatch.connectors.mail;
