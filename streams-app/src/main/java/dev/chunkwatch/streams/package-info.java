/**
 * The monitor, which turns the event log into alerts and the state of targets and jobs. {@link
 * dev.chunkwatch.streams.Rules} lists all that it runs.
 */
package dev.chunkwatch.streams;
