package dev.chunkwatch.schemas;

/** How long the texts of an acknowledgement may be, so that its alert still fits in a record. */
public final class AcknowledgementLimits {
  public static final int MAX_NAME_LENGTH = 100;
  public static final int MAX_NOTE_LENGTH = 1000;

  private AcknowledgementLimits() {}
}
