package dev.chunkwatch.queries.listing;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.schemas.AlertKind;
import java.util.List;
import java.util.Objects;

/** A target's {@link TargetState} once its alerts are counted in, from the worst to the best. */
public enum TargetCondition {
  DAMAGED,
  INCOMPLETE,
  /** No check has found a fault, but an alert says that its data is wrong or lost. */
  SUSPECT,
  WRITING,
  UNVERIFIED,
  UNCHECKED,
  INTACT,
  REMOVED;

  /** {@code alerts} are the target's. */
  public static TargetCondition of(TargetState state, List<Alert> alerts) {
    return switch (state) {
      case UNVERIFIED, UNCHECKED, INTACT ->
          alerts.stream().anyMatch(TargetCondition::saysDataIsWrong)
              ? SUSPECT
              : valueOf(state.name());
      case DAMAGED, INCOMPLETE, WRITING, REMOVED -> valueOf(state.name());
    };
  }

  public static boolean saysDataIsWrong(Alert alert) {
    return AlertQueries.isStanding(alert)
        && switch (alert.getSeverity()) {
          case CRITICAL -> true;
          case WARNING ->
              AlertKind.OVERWRITTEN.matches(alert)
                  || Objects.requireNonNullElse(alert.getBytesAtRisk(), 0L) > 0;
          case INFO -> false;
        };
  }
}
