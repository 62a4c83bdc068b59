/**
 * Builds the parts of a verdict from a check's findings and chunks, each within a size limit so
 * that the verdict fits in a Kafka record.
 */
package dev.chunkwatch.revalidator.verdict;
