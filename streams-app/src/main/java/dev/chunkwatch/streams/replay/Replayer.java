package dev.chunkwatch.streams.replay;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.replay.collect.StoryBuilder;
import dev.chunkwatch.streams.replay.source.EventLogRecord;
import dev.chunkwatch.streams.replay.source.ExportFile;
import dev.chunkwatch.streams.replay.source.IndexedLog;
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
 * Runs stored events through the rules, and publishes nothing. With the original settings it
 * derives the same alerts as the live run, with the same ids and times.
 *
 * <p>Every method throws {@link NoHistoryException} if there is nothing to replay. Those that read
 * Kafka also throw the exceptions of the Kafka client and the schema registry.
 */
public final class Replayer {
  private Replayer() {}

  public static Story of(IndexedLog log, ReplaySelection selection) {
    return replay(new LogSource(log, selection), selection);
  }

  /** Replays an exported file. The selection may name a part of it; an empty one means all. */
  public static Story of(Path exported, ReplaySelection selection) throws IOException {
    try (ExportFile source = ExportFile.open(exported)) {
      ReplaySource.Scope scope = source.scope();
      String job = selection.job();
      if ((job != null && !scope.keys().contains(Key.job(job)))
          || (selection.path() != null && scope.keys().stream().noneMatch(selection::covers))) {
        throw new NoHistoryException(
            "%s holds the history of %s, and nothing of %s"
                .formatted(exported, scope.selection().subject(), selection.subject()));
      }
      return replay(source, selection.within(scope.selection()));
    }
  }

  /** The jobs whose history a file holds. */
  public static List<JobId> jobsIn(Path exported) throws IOException {
    try (ExportFile source = ExportFile.open(exported)) {
      return source.scope().keys().stream()
          .filter(key -> key.kind() == Key.Kind.JOB)
          .map(key -> JobId.parse(key.name()))
          .toList();
    }
  }

  /** Writes the records that a replay of the selection reads. After a failure there is no file. */
  public static void export(IndexedLog log, ReplaySelection selection, Path file)
      throws IOException {
    ExportFile.write(new LogSource(log, selection), file);
  }

  private static Story replay(ReplaySource source, ReplaySelection selection) {
    ReplaySource.Scope scope = source.scope();
    if (!selection.isPartOf(scope.selection())) {
      scope =
          scope.withNote(
              "This asks for more than the export of %s was made for, so the story may be partial."
                  .formatted(scope.selection().subject()));
    }
    StoryBuilder story = new StoryBuilder(selection, scope);
    WhatIfRun whatIf =
        selection.overrides().isEmpty() ? null : new WhatIfRun(selection, scope, story);
    ReplayEngines recorded =
        new ReplayEngines(
            whatIf == null ? story.observing(ReplayEngines.RULES) : ReplayEngines.RULES, Map.of());
    Set<List<Object>> writersSeen = new HashSet<>();
    RequestNumbers requests = new RequestNumbers();
    Instant end = Instant.EPOCH;
    for (EventLogRecord next = source.next(); next != null; next = source.next()) {
      if (selection.isTooLate(next.appended())) {
        continue;
      }
      EventLogRecord entry =
          requests.renumbered(
              scope.partial().contains(next.key()) ? withoutPredecessor(next, writersSeen) : next);
      if (whatIf != null) {
        whatIf.tickUntil(entry.appended(), recorded);
      }
      List<EngineOutput> outputs = recorded.apply(entry);
      outputs.forEach(requests::note);
      if (whatIf == null) {
        story.addOutputs(outputs);
      } else {
        whatIf.follow(entry, outputs);
      }
      end = entry.appended();
    }
    if (whatIf != null) {
      Instant asked = selection.until();
      Instant now = Instant.now();
      end =
          whatIf
              .tickUntil(asked != null && asked.isBefore(now) ? asked : now, recorded)
              .orElse(end);
    }
    return story.build(end, whatIf == null ? null : whatIf.comparison(end));
  }

  /**
   * Makes a writer's first batch name no predecessor. Its earlier batches did reach the log before
   * retention removed them, so their absence must not raise {@code capture-gap}.
   */
  private static EventLogRecord withoutPredecessor(
      EventLogRecord entry, Set<List<Object>> writersSeen) {
    if (entry.body() instanceof Batch batch
        && !writersSeen.contains(List.of(entry.key(), batch.getWriter().getId()))) {
      if (batch.getEvents().stream().anyMatch(event -> event.getPosition() >= 0)) {
        writersSeen.add(List.of(entry.key(), batch.getWriter().getId()));
      }
      return entry.withBody(Batch.newBuilder(batch).setPrevious(-1).build());
    }
    return entry;
  }
}
