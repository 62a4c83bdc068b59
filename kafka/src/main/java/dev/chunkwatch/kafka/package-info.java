/**
 * Reaches a Kafka cluster and its schema registry. Other modules read with {@code TopicReader},
 * write with {@code TopicAppender} and retry by a {@code RetryPolicy}.
 */
package dev.chunkwatch.kafka;
