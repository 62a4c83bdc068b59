/**
 * Finds and reads targets within the configured roots and read rate, and notes their file-system
 * status so that a change can be seen.
 */
package dev.chunkwatch.revalidator.access;
