package dev.chunkwatch.streams.replay;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.replay.collect.StoryBuilder;
import dev.chunkwatch.streams.replay.source.EventLogRecord;
import dev.chunkwatch.streams.replay.source.ExportFile;
import dev.chunkwatch.streams.replay.source.IndexedLog;
import dev.chunkwatch.streams.replay.source.KafkaLog;
import dev.chunkwatch.streams.replay.source.LogSource;
import dev.chunkwatch.streams.replay.source.NoHistoryException;
import dev.chunkwatch.streams.replay.source.ReplaySelection;
import dev.chunkwatch.streams.replay.source.ReplaySource;
import dev.chunkwatch.streams.replay.story.Story;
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
 * <p>Every method throws {@link NoHistoryException} if there is nothing to replay. Those that read
 * Kafka also throw what its client and the schema registry's throw.
 */
public final class Replayer {
  private Replayer() {}

  public static Story of(KafkaCluster kafka, ReplaySelection selection) {
    try (KafkaLog log = new KafkaLog(kafka)) {
      return of(log, selection);
    }
  }

  public static Story of(IndexedLog log, ReplaySelection selection) {
    return replay(new LogSource(log, selection), selection);
  }

  /** From an exported file. The selection may name a part of what that holds, or nothing. */
  public static Story of(Path exported, ReplaySelection selection) throws IOException {
    try (ExportFile history = ExportFile.open(exported)) {
      ReplaySource.Scope scope = history.scope();
      String job = selection.job();
      if ((job != null && !scope.keys().contains(Key.job(job)))
          || (selection.path() != null && scope.keys().stream().noneMatch(selection::covers))) {
        throw new NoHistoryException(
            "%s holds the history of %s, and nothing of %s"
                .formatted(exported, scope.selection().subject(), selection.subject()));
      }
      return replay(history, selection.within(scope.selection()));
    }
  }

  /** The jobs whose history a file holds. */
  public static List<JobId> jobsIn(Path exported) throws IOException {
    try (ExportFile history = ExportFile.open(exported)) {
      return history.scope().keys().stream()
          .filter(key -> key.kind() == Key.Kind.JOB)
          .map(key -> JobId.parse(key.name()))
          .toList();
    }
  }

  /** Writes what a replay of the selection reads, whole or not at all. */
  public static void export(KafkaCluster kafka, ReplaySelection selection, Path file)
      throws IOException {
    try (KafkaLog log = new KafkaLog(kafka)) {
      export(log, selection, file);
    }
  }

  public static void export(IndexedLog log, ReplaySelection selection, Path file)
      throws IOException {
    ExportFile.write(new LogSource(log, selection), file);
  }

  private static Story replay(ReplaySource history, ReplaySelection selection) {
    ReplaySource.Scope scope = history.scope();
    if (!selection.isPartOf(scope.selection())) {
      scope =
          scope.withNote(
              "This asks for more than the export of %s was made for, so the story may be partial."
                  .formatted(scope.selection().subject()));
    }
    StoryBuilder narrator = new StoryBuilder(selection, scope);
    WhatIfRun whatIf =
        selection.overrides().isEmpty() ? null : new WhatIfRun(selection, scope, narrator);
    ReplayEngines recorded =
        new ReplayEngines(whatIf == null ? narrator.rules() : ReplayEngines.RULES, Map.of());
    Set<List<Object>> heard = new HashSet<>();
    Instant end = Instant.EPOCH;
    for (EventLogRecord next = history.next(); next != null; next = history.next()) {
      if (selection.isTooLate(next.appended())) {
        continue;
      }
      EventLogRecord entry = scope.partial().contains(next.key()) ? joinMidway(next, heard) : next;
      List<EngineOutput> outputs = recorded.apply(entry);
      if (whatIf == null) {
        narrator.addOutputs(outputs);
      } else {
        whatIf.follow(entry, outputs);
      }
      end = entry.appended();
    }
    return narrator.build(end, whatIf == null ? null : whatIf.comparison(end));
  }

  /** A writer's earlier batches did reach the log, so their absence here is no capture gap. */
  private static EventLogRecord joinMidway(EventLogRecord entry, Set<List<Object>> heard) {
    if (entry.body() instanceof Batch batch
        && !heard.contains(List.of(entry.key(), batch.getWriter().getId()))) {
      if (batch.getEvents().stream().anyMatch(event -> event.getPosition() >= 0)) {
        heard.add(List.of(entry.key(), batch.getWriter().getId()));
      }
      return entry.withBody(Batch.newBuilder(batch).setPrevious(-1).build());
    }
    return entry;
  }
}
