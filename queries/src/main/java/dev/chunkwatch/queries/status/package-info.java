/**
 * Decides whether the output of a job or a run may be used, and which tasks must run again. {@code
 * status}, {@code run --gate} and the console all take their answer from here.
 */
package dev.chunkwatch.queries.status;
