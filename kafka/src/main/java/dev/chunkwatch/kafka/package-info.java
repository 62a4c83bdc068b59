/** Reaching a Kafka cluster: its clients, our topics in it, and its schema registry. */
package dev.chunkwatch.kafka;
