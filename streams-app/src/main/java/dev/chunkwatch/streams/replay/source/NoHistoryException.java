package dev.chunkwatch.streams.replay.source;

/**
 * There is nothing to replay: an unknown job or path, or a file that is damaged or not an export.
 */
public final class NoHistoryException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public NoHistoryException(String message) {
    super(message);
  }

  NoHistoryException(String message, Throwable cause) {
    super(message, cause);
  }
}
