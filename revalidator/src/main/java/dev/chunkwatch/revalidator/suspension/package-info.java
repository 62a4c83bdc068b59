/**
 * Tells whether a silent job is suspended rather than dead, from its processes on this host or from
 * Slurm or PBS.
 */
package dev.chunkwatch.revalidator.suspension;
