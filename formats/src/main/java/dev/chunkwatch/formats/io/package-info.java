/**
 * The only way to user data: regular files under the permitted roots, read by position and never
 * mapped, locked or written.
 */
package dev.chunkwatch.formats.io;
