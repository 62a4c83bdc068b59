package dev.chunkwatch.cli.terminal;

/** Ends a command with one line for the user: the thing, what is wrong, and what to do. */
public final class Refusal extends RuntimeException {
  /** The exit status for wrong usage, and for nothing to check. */
  public static final int STATUS = 2;

  private static final long serialVersionUID = 1;

  public Refusal(String message) {
    super(message);
  }

  public Refusal(String message, Throwable cause) {
    super(message, cause);
  }
}
