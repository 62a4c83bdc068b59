/**
 * What the salvage of every format shares: its input, its output and its report. Salvage reads the
 * original and never changes it.
 */
package dev.chunkwatch.formats.salvage;
