/**
 * Damage that leaves a file unrecognisable although its data is whole: converted line endings, and
 * a hit NetCDF-3 signature. Each is detected from the bytes, and undone in a view of them.
 */
package dev.chunkwatch.formats.plugin.transfer;
