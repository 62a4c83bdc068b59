package dev.chunkwatch.streams.detector.writeconflict;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkRequest;
import dev.chunkwatch.avro.ChunkVerdict;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.ShortVersions;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.Signal.Replaced;
import dev.chunkwatch.streams.projection.Signal.Verified;
import dev.chunkwatch.streams.projection.content.ChunkRewrites;
import dev.chunkwatch.streams.projection.file.TargetSizes;
import dev.chunkwatch.streams.projection.file.WriterName;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The chunks of a store in which {@link LostUpdates} has found an update lost. Each job that took
 * part has its own list and its own alert, since the values of either side may be the lost ones.
 */
final class ChunkConflicts {
  private static final String SLOT = "chunks";
  private static final int MAX_NAMED = 100;

  /** By job. Release 0.1.0 kept one row for all, with an empty id. */
  private static final PrivateTable<Conflicts> CONFLICTS =
      new PrivateTable<>("conflicts", Conflicts.class);

  static final class Conflicts {
    String cause = "";

    /** The job's own writer in its latest conflict. */
    @Nullable Writer last;

    final NavigableSet<String> chunks = new TreeSet<>();
    final List<WriterName> writers = new ArrayList<>();

    /** The runs on either side. What they write later repairs nothing. */
    final NavigableSet<String> runs = new TreeSet<>();

    /** The chunks that no later run has written whole. */
    @JsonProperty("unmended")
    final NavigableSet<String> unrepaired = new TreeSet<>();

    /** The chunks for which a fork is the only evidence. */
    final NavigableSet<String> forked = new TreeSet<>();

    boolean more;
    boolean threads;
    List<Long> shape = List.of();

    boolean involves(String run) {
      return runs.contains(run) || last == null || last.getRun().equals(run);
    }
  }

  private ChunkConflicts() {}

  static void register(Reactions<DetectorContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(ChunkWrite.class, ChunkConflicts::noteWrite);
    target.onEvent(ChunkRemove.class, ChunkConflicts::noteFill);
    target.on(Verified.class, (context, verified) -> noteOutsideEdits(context, verified.verdict()));
    target.on(Verified.class, (context, verified) -> showSize(context));
    target.on(ChunkVerdict.class, ChunkConflicts::learnShape);
    // A store with a lost update verifies intact, so only writing it anew repairs it.
    target.on(Replaced.class, (context, replaced) -> forgetAll(context));
    target.follow(CONFLICTS);
    target.on(Signal.Substituted.class, (context, substituted) -> context.rows().clear(CONFLICTS));
  }

  /**
   * Adds a conflict for the job of each of the {@code parties}.
   *
   * @param forked whether a fork is the only evidence
   */
  static void add(
      DetectorContext context,
      String chunk,
      List<Writer> parties,
      List<WriterName> names,
      boolean forked) {
    Map<String, Writer> byJob = new LinkedHashMap<>();
    parties.forEach(party -> byJob.put(JobId.text(party), party));
    byJob.forEach(
        (job, own) -> {
          Conflicts conflicts = context.rows().edit(CONFLICTS, job, Conflicts::new);
          if (forked && conflicts.unrepaired.contains(chunk)) {
            return;
          }
          if (conflicts.chunks.isEmpty()) {
            conflicts.cause = Long.toString(context.offset());
            context.askRevalidator(new ChunkRequest(chunk), own);
            context.requestCheck();
          }
          if (conflicts.chunks.size() >= MAX_NAMED) {
            conflicts.more |= !conflicts.chunks.contains(chunk);
          } else {
            conflicts.last = own;
            name(conflicts, chunk, parties, names);
          }
          if (forked && conflicts.chunks.contains(chunk)) {
            conflicts.forked.add(chunk);
          } else {
            conflicts.forked.remove(chunk);
          }
          raise(context, job, conflicts);
        });
  }

  private static void name(
      Conflicts conflicts, String chunk, List<Writer> parties, List<WriterName> names) {
    conflicts.threads |= names.size() == 2 && names.get(0).equals(names.get(1));
    conflicts.chunks.add(chunk);
    conflicts.unrepaired.add(chunk);
    for (WriterName who : names) {
      if (!conflicts.writers.contains(who) && conflicts.writers.size() < MAX_NAMED) {
        conflicts.writers.add(who);
      }
    }
    if (conflicts.runs.size() < MAX_NAMED) {
      parties.forEach(party -> conflicts.runs.add(party.getRun()));
    }
  }

  /** A write that came late has shown that the writers took turns after all. */
  static void withdrawFork(DetectorContext context, String chunk) {
    for (String job : jobs(context, known -> known.forked.contains(chunk))) {
      Conflicts conflicts = context.rows().edit(CONFLICTS, job, Conflicts::new);
      List.of(conflicts.forked, conflicts.chunks, conflicts.unrepaired)
          .forEach(set -> set.remove(chunk));
      if (conflicts.unrepaired.isEmpty() && !conflicts.more) {
        context
            .alerts()
            .resolveHarmless(slot(job), "Late events show that the writers took turns.");
        context.rows().remove(CONFLICTS, job);
      } else {
        raise(context, job, conflicts);
      }
    }
  }

  /** The jobs with such conflicts. A store without an alert is spared the search. */
  private static List<String> jobs(DetectorContext context, Predicate<Conflicts> selected) {
    if (!context.alerts().isAnyFiring()) {
      return List.of();
    }
    return context.rows().all(CONFLICTS).entrySet().stream()
        .filter(row -> selected.test(row.getValue()))
        .map(Map.Entry::getKey)
        .toList();
  }

  private static String slot(String job) {
    return job.isEmpty() ? SLOT : SLOT + " " + job;
  }

  private static void noteWrite(DetectorContext context, WriterEvent<ChunkWrite> event) {
    if (event.body().getBasedOn() == ShortVersions.UNKNOWN) {
      noteRewrite(context, event.body().getKey(), event.writer());
    }
  }

  /** A library writes the fill value by removing the chunk. */
  private static void noteFill(DetectorContext context, WriterEvent<ChunkRemove> event) {
    String chunk = event.body().getKey();
    if (event.body().getBasedOn() == ShortVersions.UNKNOWN
        && !ChunkRewrites.of(context, chunk).isEmpty()) {
      noteRewrite(context, chunk, event.writer());
    }
  }

  private static void noteRewrite(DetectorContext context, String chunk, Writer writer) {
    for (String job :
        jobs(
            context,
            known -> known.unrepaired.contains(chunk) && !known.involves(writer.getRun()))) {
      markRepaired(context, job, List.of(chunk));
    }
  }

  /** Takes chunks that were written again outside {@code run} for repaired. */
  private static void noteOutsideEdits(DetectorContext context, Verdict verdict) {
    if (verdict.getEdited() != null) {
      for (String job : jobs(context, any -> true)) {
        markRepaired(context, job, verdict.getEdited().getNames());
      }
    }
  }

  private static void markRepaired(DetectorContext context, String job, List<String> chunks) {
    Conflicts conflicts = context.rows().edit(CONFLICTS, job, Conflicts::new);
    chunks.forEach(conflicts.unrepaired::remove);
    if (conflicts.unrepaired.isEmpty() && !conflicts.more) {
      forget(context, job, "The chunks were written again.");
    }
  }

  /** The first verdict tells how large the chunks are. */
  private static void showSize(DetectorContext context) {
    for (String job : jobs(context, any -> true)) {
      if (context.alerts().isFiring(slot(job))) {
        raise(context, job, Objects.requireNonNull(context.rows().get(CONFLICTS, job)));
      }
    }
  }

  private static void learnShape(DetectorContext context, ChunkVerdict verdict) {
    for (String job : jobs(context, known -> known.chunks.contains(verdict.getKey()))) {
      Conflicts conflicts = context.rows().edit(CONFLICTS, job, Conflicts::new);
      conflicts.shape = List.copyOf(verdict.getShape());
      raise(context, job, conflicts);
    }
  }

  private static void raise(DetectorContext context, String job, Conflicts conflicts) {
    String shape =
        conflicts.shape.isEmpty()
            ? "the array's chunks or shards"
            : "the stored chunk shape "
                + conflicts.shape.toString().replace('[', '(').replace(']', ')');
    AlertDraft draft =
        AlertDraft.of(Severity.CRITICAL)
            .about(conflicts.last)
            .occurrence(conflicts.chunks)
            .atRisk(TargetSizes.ofChunks(context, conflicts.chunks.size()))
            .summary(
                "Overlapping updates of %s%s (%s) by %s undid one another; the store reads without error, but data is lost."
                    .formatted(
                        conflicts.more ? "more than " : "",
                        Units.count(conflicts.chunks.size(), "chunk"),
                        AlertPhrases.list(conflicts.chunks),
                        (conflicts.threads ? "threads of " : "")
                            + AlertPhrases.writers(conflicts.writers)))
            .advice(
                "The writers' regions do not line up with "
                    + shape
                    + ": align them, or rechunk so that no two writers share a chunk, and write the store again.")
            .evidence("chunks", conflicts.chunks)
            .evidence("more_chunks", conflicts.more)
            .evidence("chunk_shape", conflicts.shape)
            .evidence("writers", WriterName.evidence(conflicts.writers));
    context.alerts().raise(slot(job), conflicts.cause, draft);
  }

  private static void forgetAll(DetectorContext context) {
    for (String job : List.copyOf(context.rows().all(CONFLICTS).keySet())) {
      forget(context, job, "The store was written anew.");
    }
  }

  private static void forget(DetectorContext context, String job, String reason) {
    context.alerts().resolve(slot(job), reason);
    context.rows().remove(CONFLICTS, job);
  }
}
