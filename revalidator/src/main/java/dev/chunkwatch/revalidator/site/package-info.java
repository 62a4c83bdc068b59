/**
 * The site agent's part: it has what a shared revalidator may not read re-read by a child process
 * that runs as the user, and trusts nothing that the child says beyond its answers.
 */
package dev.chunkwatch.revalidator.site;
