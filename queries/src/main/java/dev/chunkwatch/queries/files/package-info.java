/**
 * Finds the state and the verdict of a file or store, and asks the revalidator for a new verdict.
 */
package dev.chunkwatch.queries.files;
