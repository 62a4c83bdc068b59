package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.kafka.kept.HistoryLedger;
import dev.chunkwatch.queries.alerts.AlertFilter;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.status.Caller;
import dev.chunkwatch.queries.status.JobLookup;
import dev.chunkwatch.queries.status.JobSearch;
import dev.chunkwatch.schemas.JobQuery;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.attribute.UserPrincipalNotFoundException;
import java.time.Instant;
import java.util.Objects;

/**
 * Warns of a user or job that may be mistyped, since matching nothing looks like good news. Neither
 * is an error: the job may be yet to start, and the user known to other hosts.
 */
final class FilterHints {
  private FilterHints() {}

  static void warnOfUnknown(RecordSource records, JobQuery asked) throws IOException {
    if (asked.user() != null && !isKnownUser(asked.user())) {
      Terminal.say("this host knows no user '" + asked.user() + "'; check the spelling");
    } else if (asked.name() != null
        && !new JobSearch(records, new JobLookup(asked, Caller.ofThisProcess())).findsAny()) {
      Terminal.say(
          "no job named '"
              + asked.name()
              + "' is known yet; check the name or id"
              + records.history().hintOnUnknown());
    }
  }

  /** Says if alerts that the filter asks for may be gone, or the data folder is over its cap. */
  static void warnOfDropped(RecordSource records, AlertFilter filter) {
    HistoryLedger history = records.history();
    Instant asked = Objects.requireNonNullElse(filter.since(), Instant.MIN);
    if (history.keptSince(HistoryLedger.Kind.ALERTS).filter(asked::isBefore).isPresent()) {
      history.loss(HistoryLedger.Kind.ALERTS).ifPresent(Terminal::say);
    }
    history.excess().ifPresent(Terminal::say);
  }

  private static boolean isKnownUser(String name) throws IOException {
    try {
      FileSystems.getDefault().getUserPrincipalLookupService().lookupPrincipalByName(name);
      return true;
    } catch (UserPrincipalNotFoundException e) {
      return false;
    }
  }
}
