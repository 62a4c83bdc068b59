/**
 * Forwards a request that this revalidator cannot answer to the one on the right host, or to the
 * one that runs as the right user.
 */
package dev.chunkwatch.revalidator.routing;
