/**
 * What a format's checker works with: it reads a {@link dev.chunkwatch.formats.check.Source} and
 * tells an {@link dev.chunkwatch.formats.check.Inspection} what it finds.
 */
package dev.chunkwatch.formats.check;
