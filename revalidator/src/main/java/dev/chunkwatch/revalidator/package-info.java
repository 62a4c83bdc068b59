/**
 * The revalidator takes requests from Kafka, reads again the files that they name, and appends the
 * answers to the event log. This package only wires its parts together.
 */
package dev.chunkwatch.revalidator;
