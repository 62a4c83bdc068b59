/**
 * What every format's checker works with: findings, defects, and the inspection to which it hands
 * its findings and the chunks to be read.
 */
package dev.chunkwatch.formats.check;
