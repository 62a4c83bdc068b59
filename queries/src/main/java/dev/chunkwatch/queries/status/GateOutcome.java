package dev.chunkwatch.queries.status;

import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import java.util.List;

/** Whether output may be used, from the best answer to the worst. */
public enum GateOutcome {
  PASSED(0),
  /** Nothing is known to be wrong, but something is unseen, unverified or still at work. */
  UNSURE(3),
  FAILED(1);

  private final int exitStatus;

  GateOutcome(int exitStatus) {
    this.exitStatus = exitStatus;
  }

  /** By the targets' verdicts alone. A target with no verdict is unverified. */
  public static GateOutcome of(List<FileState> targets) {
    return targets.stream().map(GateOutcome::of).reduce(PASSED, GateOutcome::worse);
  }

  static GateOutcome of(FileState target) {
    Verdict verdict = target.getVerdict();
    return switch (verdict == null ? Outcome.UNVERIFIED : verdict.getOutcome()) {
      case INTACT -> PASSED;
      case UNVERIFIED -> UNSURE;
      case INCOMPLETE, DAMAGED -> FAILED;
    };
  }

  public int exitStatus() {
    return exitStatus;
  }

  GateOutcome worse(GateOutcome other) {
    return compareTo(other) >= 0 ? this : other;
  }
}
