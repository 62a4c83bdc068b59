package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.avro.Differences;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.FileVersion;
import dev.chunkwatch.avro.Handover;
import dev.chunkwatch.avro.Provenance;
import dev.chunkwatch.avro.RunFailed;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.content.ChangeLog;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what lets the revalidator tell an edit from damage: the versions at which watched writers
 * left a file, whether some write may have no digest, and the differences that the last check
 * found.
 */
public final class Provenances implements Projection {
  /** Ranks close a file at about the same time, and any of the last may have left it as it is. */
  private static final int MAX_VERSIONS = 16;

  private static final int SIGTERM = 15;

  /** By generation, as a handover may come before its rename. */
  private static final Table<FileProvenance> PROVENANCE =
      new Table<>("provenance", FileProvenance.class);

  static final class FileProvenance {
    final List<Long> versions = new ArrayList<>();

    /** The version that a writer found while none was known, to compare with a late handover. */
    @Nullable Long firstFound;

    /** Set until a check has listed all differences, which then stand for those writes. */
    boolean unseenWrites;

    /** Whether SIGTERM has ended a store's writer. That is also how pools dismiss idle workers. */
    boolean terminated;

    /** The last check's {@link Differences}, and the target's count of changes at that time. */
    @Nullable Long checkedVersion;

    List<Integer> edited = List.of();
    List<Integer> damaged = List.of();
    boolean moreDamaged;
    long checkedChanges;

    void addVersion(Long version) {
      versions.remove(version);
      versions.add(version);
      if (versions.size() > MAX_VERSIONS) {
        versions.remove(0);
      }
    }

    void takeLists(Differences differences) {
      edited = List.copyOf(differences.getEdited());
      damaged = List.copyOf(differences.getDamaged());
      moreDamaged = differences.getMoreDamaged();
    }
  }

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(FileVersion.class, (context, event) -> note(context, event.body()));
    // A write is journalled after it is made, so a writer that was killed may have made one more.
    target.on(
        Signal.Abandoned.class,
        (context, abandoned) -> {
          if (!abandoned.ending().nodeLost()) {
            noteUnseenWrites(context);
          }
        });
    target.on(Signal.Died.class, (context, died) -> noteDeath(context, died.end()));
    target.on(
        RunFailed.class,
        (context, failed) -> {
          if (of(context).terminated) {
            noteUnseenWrites(context);
          }
        });
    target.on(Signal.Verified.class, (context, verified) -> noteCheck(context, verified.verdict()));
    target.on(Handover.class, Provenances::takeOver);
    target.on(
        Signal.Replaced.class,
        (context, replaced) ->
            context.rows().removeIf(PROVENANCE, id -> !id.equals(generation(context))));
  }

  /** What a check request or a handover of digests carries. */
  static Provenance current(ProjectionContext context) {
    FileProvenance known = of(context);
    Long version =
        known.checkedChanges == TrackedTarget.of(context).changes() ? known.checkedVersion : null;
    return new Provenance(
        List.copyOf(known.versions),
        known.unseenWrites,
        new Differences(version, known.edited, known.damaged, known.moreDamaged));
  }

  static void noteUnseenWrites(ProjectionContext context) {
    edit(context).unseenWrites = true;
  }

  static void forget(ProjectionContext context) {
    context.rows().clear(PROVENANCE);
  }

  /** A file that its next writer finds at an unknown version was modified in between. */
  private static void note(ProjectionContext context, FileVersion seen) {
    FileProvenance known = edit(context);
    if (!seen.getFound()) {
      known.addVersion(seen.getVersion());
    } else if (TrackedTarget.of(context).writers() == 1) {
      if (known.versions.isEmpty() && !ChangeLog.hasDigests(context)) {
        known.firstFound = seen.getVersion();
      } else {
        known.unseenWrites |= !known.versions.contains(seen.getVersion());
      }
    }
  }

  /** A killed writer may just have removed a chunk unseen, even if it had none open. */
  private static void noteDeath(ProjectionContext context, WriterEnd end) {
    if (TrackedTarget.of(context).family() == Family.ZARR && end.getExitStatus() == null) {
      FileProvenance known = edit(context);
      boolean terminated = Objects.equals(end.getSignal(), SIGTERM);
      known.terminated |= terminated;
      known.unseenWrites |= !terminated;
    }
  }

  private static void noteCheck(ProjectionContext context, Verdict verdict) {
    Differences differences = verdict.getDifferences();
    if (differences == null) {
      return;
    }
    FileProvenance known = edit(context);
    known.takeLists(differences);
    known.checkedVersion = differences.getVersion();
    known.checkedChanges = TrackedTarget.of(context).changes();
    if (differences.getVersion() != null) {
      known.addVersion(differences.getVersion());
      known.unseenWrites = known.terminated = false;
    }
  }

  private static void takeOver(ProjectionContext context, Handover handover) {
    Provenance handed = handover.getProvenance();
    if (handed == null) {
      return;
    }
    FileProvenance known =
        context.rows().edit(PROVENANCE, handover.getGeneration(), FileProvenance::new);
    known.unseenWrites |=
        handed.getUnseenWrites()
            || (known.firstFound != null && !handed.getVersions().contains(known.firstFound));
    if (known.versions.isEmpty()) {
      handed.getVersions().forEach(known::addVersion);
    }
    if (handed.getEarlier() != null) {
      known.takeLists(handed.getEarlier());
    }
  }

  private static FileProvenance of(ProjectionContext context) {
    return Objects.requireNonNullElseGet(
        context.rows().get(PROVENANCE, generation(context)), FileProvenance::new);
  }

  private static FileProvenance edit(ProjectionContext context) {
    return context.rows().edit(PROVENANCE, generation(context), FileProvenance::new);
  }

  private static String generation(ProjectionContext context) {
    return TrackedTarget.of(context).generation();
  }
}
