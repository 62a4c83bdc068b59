/**
 * What all parts agree on in Kafka: topic names, keys and encodings. The values are generated into
 * {@code dev.chunkwatch.avro}; their schemas are public API.
 */
package dev.chunkwatch.schemas;
