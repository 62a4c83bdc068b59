package dev.chunkwatch.streams.replay;

/** There is nothing to replay: an unknown job or path, or a file that is no whole history. */
public final class NoHistory extends RuntimeException {
  private static final long serialVersionUID = 1;

  NoHistory(String message) {
    super(message);
  }

  NoHistory(String message, Throwable cause) {
    super(message, cause);
  }
}
