/**
 * The console's pages and the post-mortem page. Each class puts named values into a {@link
 * dev.chunkwatch.console.pages.View}, and a Mustache template in {@code templates/} lays them out.
 */
package dev.chunkwatch.console.pages;
