/**
 * Output for people: colour on a terminal, plain text elsewhere, and names that cannot be mistaken
 * for control sequences.
 */
package dev.chunkwatch.cli.terminal;
