/**
 * What the console remembers of the topics, within a fixed amount of memory, and the questions that
 * pages ask of it. Its records are also the JSON API's.
 */
package dev.chunkwatch.console.board;
