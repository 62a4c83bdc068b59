/**
 * Looks after alerts of every kind: people's answers to them, their incidents and their retention.
 */
package dev.chunkwatch.streams.projection.alert;
