/**
 * What the tests of every module share. Nothing here is part of the product or of its public API.
 */
package dev.chunkwatch.testing;
