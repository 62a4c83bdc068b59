package dev.chunkwatch.schemas;

import java.util.List;

/** For catching a misspelled kind, which would otherwise silently match nothing. */
public final class AlertKinds {
  public static final List<String> ALL =
      List.of(
          "agent-lost",
          "capture-gap",
          "close-hang",
          "content-mismatch",
          "deadline-near",
          "decode-failed",
          "duplicate-output",
          "guard-skipped",
          "incomplete-output",
          "missing-close",
          "open-storm",
          "overwritten",
          "space-low",
          "unflushed-swmr",
          "write-conflict",
          "write-failed");

  private AlertKinds() {}
}
