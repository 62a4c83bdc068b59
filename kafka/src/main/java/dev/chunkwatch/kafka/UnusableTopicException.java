package dev.chunkwatch.kafka;

import org.apache.kafka.common.KafkaException;

/** A topic is missing, hidden or wrongly set up. The message tells the user what to do. */
public final class UnusableTopicException extends KafkaException {
  private static final long serialVersionUID = 1;

  public UnusableTopicException(String message) {
    super(message);
  }
}
