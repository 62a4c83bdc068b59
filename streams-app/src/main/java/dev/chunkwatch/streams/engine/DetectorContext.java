package dev.chunkwatch.streams.engine;

import dev.chunkwatch.schemas.AlertKind;

/** What a {@link Detector} may do: change its private rows and the alerts of its own kind. */
public final class DetectorContext extends RuleContext {
  private final AlertKind kind;

  DetectorContext(KeyTransaction transaction, AlertKind kind) {
    super(transaction);
    this.kind = kind;
  }

  @Override
  public PrivateRows rows() {
    return new PrivateRows(transaction.rows);
  }

  public DetectorAlerts alerts() {
    return new DetectorAlerts(transaction, kind);
  }

  /** Sends {@link EngineSignal.Suspicion} once all detectors have handled the current message. */
  public void requestCheck() {
    transaction.requestCheck();
  }
}
