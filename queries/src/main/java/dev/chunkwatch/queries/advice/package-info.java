/**
 * What a user should do about a verdict or a target. The commands and the console both take their
 * advice from here.
 */
package dev.chunkwatch.queries.advice;
