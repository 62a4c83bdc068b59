package dev.chunkwatch.schemas;

import dev.chunkwatch.avro.Alert;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * What an alert is about. Topics and JSON carry the {@link #id} as text, so that a reader can still
 * show a kind that a later release has added.
 */
public enum AlertKind {
  AGENT_LOST("agent-lost"),
  CAPTURE_GAP("capture-gap"),
  CLOSE_HANG("close-hang"),
  CONTENT_MISMATCH("content-mismatch"),
  DEADLINE_NEAR("deadline-near"),
  DECODE_FAILED("decode-failed"),
  DUPLICATE_OUTPUT("duplicate-output"),
  EXCLUDED("excluded"),
  GUARD_SKIPPED("guard-skipped"),
  INCOMPLETE_OUTPUT("incomplete-output"),
  MISSING_CLOSE("missing-close"),
  OPEN_STORM("open-storm"),
  OVERWRITTEN("overwritten"),
  SPACE_LOW("space-low"),
  UNFLUSHED_SWMR("unflushed-swmr"),
  WRITE_CONFLICT("write-conflict"),
  WRITE_FAILED("write-failed");

  private final String id;

  AlertKind(String id) {
    this.id = id;
  }

  /** Empty for a kind that this release does not know. */
  public static Optional<AlertKind> parse(String id) {
    return Arrays.stream(values()).filter(kind -> kind.id.equals(id)).findAny();
  }

  /** Empty for a kind that this release does not know. */
  public static Optional<AlertKind> of(Alert alert) {
    return parse(alert.getKind());
  }

  public static List<String> ids() {
    return Arrays.stream(values()).map(AlertKind::id).toList();
  }

  /** The name that users see. It is stored, and is part of each alert's id. */
  public String id() {
    return id;
  }

  public boolean matches(Alert alert) {
    return id.equals(alert.getKind());
  }

  @Override
  public String toString() {
    return id;
  }
}
