/** Answers questions about jobs, alerts and files, for the commands and the console alike. */
package dev.chunkwatch.queries;
