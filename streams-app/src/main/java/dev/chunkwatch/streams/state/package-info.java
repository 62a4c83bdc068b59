/**
 * What the log says of each target and job: who is at work, what is flushed, and whether the
 * verdict is current. These rules raise no alerts.
 */
package dev.chunkwatch.streams.state;
