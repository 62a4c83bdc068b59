package dev.chunkwatch.queries.site;

import dev.chunkwatch.avro.Acknowledge;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Resolve;
import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Silence;
import dev.chunkwatch.avro.SuspensionReport;
import dev.chunkwatch.queries.access.Viewer;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordType;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.SilenceRules;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/**
 * Decides which requests a viewer may append to the event log, and puts their name in. What is
 * another user's is refused in the same words as what does not exist.
 */
final class RequestCheck {
  /** Finds the latest values that a query selects and that are wanted, whoever's they are. */
  interface Finder {
    <T extends SpecificRecordBase> Map<String, T> latest(RecordQuery<T> query, Predicate<T> wanted);
  }

  private final Rights rights;
  private final Viewer viewer;
  private final Finder finder;
  private final @Nullable String host;

  /** {@code host} is the one on which the viewer asks, if they are on any. */
  RequestCheck(Rights rights, Finder finder, @Nullable String host) {
    this.rights = rights;
    this.finder = finder;
    this.host = host;
    viewer = rights.viewer();
  }

  /**
   * Returns the keys and bodies to append.
   *
   * @throws QueryException if any is refused
   */
  List<Map.Entry<String, Object>> check(List<? extends Map.Entry<String, ?>> requests) {
    if (!viewer.operator()) {
      requireOwnAlerts(requests);
    }
    return requests.stream()
        .map(request -> Map.entry(request.getKey(), signed(request.getKey(), request.getValue())))
        .toList();
  }

  private Object signed(String key, Object body) {
    if (body instanceof Acknowledge asked) {
      return new Acknowledge(asked.getAlert(), viewer.user(), asked.getNote());
    } else if (body instanceof Resolve asked) {
      return new Resolve(asked.getAlert(), viewer.user(), asked.getNote());
    } else if (body instanceof Settle settle) {
      return settle(key, settle);
    } else if (body instanceof Revalidate asked) {
      return revalidate(Key.parse(key), asked);
    } else if (body instanceof SuspensionReport report) {
      return suspension(key, report);
    } else if (body instanceof Silence silence) {
      return silence(key, silence);
    }
    throw new QueryException("a command may not append a " + body.getClass().getSimpleName());
  }

  private void requireOwnAlerts(List<? extends Map.Entry<String, ?>> requests) {
    List<String> ids = requests.stream().flatMap(one -> alertOf(one.getValue()).stream()).toList();
    if (ids.isEmpty()) {
      return;
    }
    Map<String, Alert> own =
        finder.latest(
            RecordQuery.of(RecordType.ALERTS, ids), alert -> viewer.sees(alert.getUser()));
    for (Map.Entry<String, ?> request : requests) {
      String id = alertOf(request.getValue()).orElse(null);
      Alert alert = id == null ? null : own.get(id);
      if (id != null && (alert == null || !alert.getKey().equals(request.getKey()))) {
        throw new QueryException(
            "no alert or incident has the id '" + id + "'; see chunkwatch alerts");
      }
    }
  }

  private static Optional<String> alertOf(Object body) {
    if (body instanceof Acknowledge acknowledge) {
      return Optional.of(acknowledge.getAlert());
    }
    return body instanceof Resolve resolve ? Optional.of(resolve.getAlert()) : Optional.empty();
  }

  private Settle settle(String key, Settle settle) {
    JobId job = JobId.parse(settle.getJob());
    if (!rights.owns(job) || !key.equals(Key.job(settle.getJob()).toString())) {
      throw new QueryException(
          "no job named '" + job.name() + "' is known; chunkwatch run prints each job's name");
    }
    return settle;
  }

  private Revalidate revalidate(Key target, Revalidate asked) {
    if (target.kind() != Key.Kind.TARGET) {
      throw new QueryException(target + " is no target");
    } else if (!viewer.operator() && !rights.readable().test(target) && !wroteLast(target)) {
      throw new QueryException("you cannot read " + target.path() + ", so it is not read for you");
    }
    return new Revalidate(asked.getId(), viewer.operator() ? null : viewer.user(), host);
  }

  /** A journal can name any path, so the revalidator still reads only what the user can. */
  private boolean wroteLast(Key target) {
    String key = target.toString();
    return finder
        .latest(
            RecordQuery.of(RecordType.FILES, Set.of(key)),
            file -> JobId.of(file).filter(rights::owns).isPresent())
        .containsKey(key);
  }

  private SuspensionReport suspension(String key, SuspensionReport report) {
    Predicate<Alert> ownSilentNode =
        alert ->
            AlertKind.AGENT_LOST.matches(alert)
                && alert.getKey().equals(key)
                && viewer.sees(alert.getUser());
    if (!viewer.operator()
        && finder.latest(RecordQuery.all(RecordType.ALERTS), ownSilentNode).isEmpty()) {
      throw new QueryException("none of your jobs is on a silent node " + key);
    }
    return report;
  }

  /** A silence's key holds its user, so one of the viewer's own replaces nobody else's. */
  private Silence silence(String key, Silence silence) {
    if (!viewer.sees(silence.getUser()) || !key.equals(SilenceRules.key(silence).toString())) {
      throw new QueryException("you can silence only your own alerts; leave out --user");
    }
    return Silence.newBuilder(silence).setBy(viewer.user()).build();
  }
}
