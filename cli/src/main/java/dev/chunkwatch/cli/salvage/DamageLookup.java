package dev.chunkwatch.cli.salvage;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.formats.salvage.KnownDamage;
import dev.chunkwatch.queries.history.FileHistories;
import dev.chunkwatch.queries.records.LatestRecords;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.records.RecordType;
import dev.chunkwatch.schemas.AlertKind;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the verdicts and firing alerts that say that some targets differ from what was written. */
final class DamageLookup {
  private final String host;
  private final Map<String, Verdict> verdicts = new HashMap<>();
  private final Map<String, Alert> alerts = new HashMap<>();

  /** Looks all targets up at once, by their real paths on this host. */
  DamageLookup(RecordSource source, String host, List<Path> targets) {
    this.host = host;
    Set<String> keys =
        targets.stream()
            .flatMap(target -> FileHistories.keysOf(host, target).stream())
            .collect(Collectors.toSet());
    Map<String, FileState> watched = new HashMap<>();
    try (var states =
        new LatestRecords<>(source, RecordQuery.of(RecordType.FILES, keys), DamageLookup::brief)) {
      states
          .byKey()
          .forEach(
              (key, state) -> {
                if (keys.contains(key)) {
                  watched.put(state.getPath(), state);
                  if (state.getVerdict() != null) {
                    verdicts.put(state.getPath(), state.getVerdict());
                  }
                }
              });
    }
    if (!verdicts.keySet().containsAll(watched.keySet())) {
      firing(source, watched).forEach(alert -> alerts.put(alert.getPath(), alert));
    }
  }

  /** What is known of a target that was written at a path, which is usually its own. */
  KnownDamage of(Path target, Path written) throws IOException, InterruptedException {
    Verdict verdict = verdicts.get(written.toString());
    Alert alert = alerts.get(written.toString());
    if (verdict != null) {
      return RecordedDamage.of(target, verdict);
    }
    return alert == null ? KnownDamage.NONE : RecordedDamage.of(target, alert);
  }

  /** Keeps a verdict only if it has mismatches, as a folder may hold very many targets. */
  private static FileState brief(FileState state) {
    Verdict verdict = state.getVerdict();
    return verdict == null || verdict.getMismatched() != null
        ? state
        : FileState.newBuilder(state).setVerdict(null).build();
  }

  /** Reads all alerts, since they are not indexed by path and may be an earlier job's. */
  private Collection<Alert> firing(RecordSource source, Map<String, FileState> watched) {
    try (var found =
        new LatestRecords<>(
            source,
            RecordQuery.all(RecordType.ALERTS),
            alert -> isMismatchIn(alert, watched.get(alert.getPath())) ? alert : null)) {
      return found.values();
    }
  }

  private boolean isMismatchIn(Alert alert, @Nullable FileState state) {
    return state != null
        && AlertKind.CONTENT_MISMATCH.matches(alert)
        && alert.getState() == AlertState.FIRING
        && (state.getHost() == null || alert.getHost() == null || host.equals(alert.getHost()));
  }
}
