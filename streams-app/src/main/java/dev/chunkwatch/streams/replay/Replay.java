package dev.chunkwatch.streams.replay;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Output;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Runs a recorded history through the rules, and publishes nothing. With the recorded settings it
 * derives the alerts of the live run, down to their ids and times.
 *
 * <p>Every method throws {@link NoHistory} if there is nothing to replay. Those that read Kafka
 * also throw what its client and the schema registry's throw.
 */
public final class Replay {
  private Replay() {}

  public static Story of(KafkaCluster kafka, Selection selection) {
    try (KafkaLog log = new KafkaLog(kafka)) {
      return of(log, selection);
    }
  }

  public static Story of(Log log, Selection selection) {
    return tell(new LogHistory(log, selection), selection);
  }

  /** From an exported file. The selection may name a part of what that holds, or nothing. */
  public static Story of(Path exported, Selection selection) throws IOException {
    try (HistoryFile history = HistoryFile.open(exported)) {
      History.Scope scope = history.scope();
      String job = selection.job();
      if ((job != null && !scope.keys().contains(Key.job(job)))
          || (selection.path() != null && scope.keys().stream().noneMatch(selection::covers))) {
        throw new NoHistory(
            "%s holds the history of %s, and nothing of %s"
                .formatted(exported, scope.selection().subject(), selection.subject()));
      }
      return tell(history, selection.within(scope.selection()));
    }
  }

  /** The jobs whose history a file holds. */
  public static List<JobId> jobsIn(Path exported) throws IOException {
    try (HistoryFile history = HistoryFile.open(exported)) {
      return history.scope().keys().stream()
          .filter(key -> key.kind() == Key.Kind.JOB)
          .map(key -> JobId.parse(key.name()))
          .toList();
    }
  }

  /** Writes what a replay of the selection reads, whole or not at all. */
  public static void export(KafkaCluster kafka, Selection selection, Path file) throws IOException {
    try (KafkaLog log = new KafkaLog(kafka)) {
      export(log, selection, file);
    }
  }

  public static void export(Log log, Selection selection, Path file) throws IOException {
    HistoryFile.write(new LogHistory(log, selection), file);
  }

  private static Story tell(History history, Selection selection) {
    History.Scope scope = history.scope();
    if (!selection.isPartOf(scope.selection())) {
      scope =
          scope.withNote(
              "This asks for more than the export of %s was made for, so the story may be partial."
                  .formatted(scope.selection().subject()));
    }
    Narrator narrator = new Narrator(selection, scope);
    WhatIf whatIf = selection.overrides().isEmpty() ? null : new WhatIf(selection, scope, narrator);
    Engines recorded = new Engines(whatIf == null ? narrator.rules() : Engines.RULES, Map.of());
    Set<List<Object>> heard = new HashSet<>();
    Instant end = Instant.EPOCH;
    for (Entry next = history.next(); next != null; next = history.next()) {
      if (selection.isTooLate(next.appended())) {
        continue;
      }
      Entry entry = scope.partial().contains(next.key()) ? joinMidway(next, heard) : next;
      List<Output> outputs = recorded.apply(entry);
      if (whatIf == null) {
        narrator.hear(outputs);
      } else {
        whatIf.follow(entry, outputs);
      }
      end = entry.appended();
    }
    return narrator.story(end, whatIf == null ? null : whatIf.comparison(end));
  }

  /** A writer's earlier batches did reach the log, so their absence here is no capture gap. */
  private static Entry joinMidway(Entry entry, Set<List<Object>> heard) {
    if (entry.body() instanceof Batch batch
        && !heard.contains(List.of(entry.key(), batch.getWriter().getId()))) {
      if (batch.getEvents().stream().anyMatch(event -> event.getPosition() >= 0)) {
        heard.add(List.of(entry.key(), batch.getWriter().getId()));
      }
      return entry.with(Batch.newBuilder(batch).setPrevious(-1).build());
    }
    return entry;
  }
}
