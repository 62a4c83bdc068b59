/**
 * Judges what a user may read, by owners, modes and ACLs, so that a revalidator with more rights
 * reads no more on their behalf.
 */
package dev.chunkwatch.revalidator.rights;
