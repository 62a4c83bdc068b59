/**
 * One plug-in for each format, which recognises, checks and salvages its targets. To add a format,
 * implement {@code FormatPlugin} and list it in {@code FormatPlugins}.
 */
package dev.chunkwatch.formats.plugin;
