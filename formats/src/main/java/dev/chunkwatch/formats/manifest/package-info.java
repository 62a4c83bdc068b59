/**
 * Manifests: a digest for every chunk of some targets, so that a copy can be proved whole. They are
 * written and compared as sorted streams, and so take the same memory at any size.
 */
package dev.chunkwatch.formats.manifest;
