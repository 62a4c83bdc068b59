/**
 * Where targets are kept: a small read-only interface of size, ranged read, list and child, with
 * the local file system and zip files behind it. Nothing is mapped, locked or written.
 */
package dev.chunkwatch.formats.storage;
