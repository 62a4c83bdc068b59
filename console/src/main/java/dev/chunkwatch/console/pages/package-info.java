/**
 * The console's pages and the post-mortem report, as functions from records to HTML. Every value
 * goes through {@link dev.chunkwatch.console.pages.Html}, which escapes it.
 */
package dev.chunkwatch.console.pages;
