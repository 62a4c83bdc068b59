package dev.chunkwatch.queries.records;

/** A question cannot be answered. The message is one line for the user. */
public final class QueryException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public QueryException(String message) {
    super(message);
  }

  public QueryException(String message, Throwable cause) {
    super(message, cause);
  }
}
