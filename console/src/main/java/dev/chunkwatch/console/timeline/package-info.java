/** Replays a job or a target in the background, and keeps the result for the pages that draw it. */
package dev.chunkwatch.console.timeline;
