package dev.chunkwatch.streams.detector.missingclose;

import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Protection;
import dev.chunkwatch.avro.Restore;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Shell;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.detector.FlushAdvice;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.Incident;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.Signal.Abandoned;
import dev.chunkwatch.streams.projection.Signal.Gone;
import dev.chunkwatch.streams.projection.Signal.Repaired;
import dev.chunkwatch.streams.projection.Signal.Returned;
import dev.chunkwatch.streams.projection.content.FileCuts;
import dev.chunkwatch.streams.projection.file.Rollbacks;
import dev.chunkwatch.streams.projection.file.Rollbacks.Rollback;
import dev.chunkwatch.streams.projection.file.SessionEnding;
import dev.chunkwatch.streams.projection.file.TargetSizes;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriteSession;
import dev.chunkwatch.streams.projection.file.WriterDeath;
import dev.chunkwatch.streams.projection.file.WriterName;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The writer is gone, and the library never finished the file. */
public final class MissingCloseDetector implements Detector {
  private static final int MAX_ATTEMPTS = 10;
  private static final PrivateTable<History> HISTORY = new PrivateTable<>("deaths", History.class);

  /** The attempts that died since the file was last in order, oldest first. */
  static final class History {
    final List<WriterDeath> attempts = new ArrayList<>();
  }

  @Override
  public AlertKind kind() {
    return AlertKind.MISSING_CLOSE;
  }

  @Override
  public void register(Reactions<DetectorContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.on(Abandoned.class, MissingCloseDetector::abandoned);
    target.on(Returned.class, (context, returned) -> returned(context, returned.session()));
    target.on(
        Signal.DeathConfirmed.class,
        (context, confirmed) -> add(context, confirmed.death(), TargetSizes.whole(context)));
    target.on(Repaired.class, (context, repaired) -> repaired(context));
    target.onEvent(Restore.class, (context, event) -> restored(context));
    target.follow(HISTORY);
    target.on(Signal.Substituted.class, (context, substituted) -> context.rows().remove(HISTORY));

    target.on(Gone.class, (context, gone) -> context.rows().remove(HISTORY));
  }

  private static void abandoned(DetectorContext context, Abandoned abandoned) {
    if (!TrackedTarget.of(context).exists()) {
      return;
    }
    WriteSession session = abandoned.session();
    SessionEnding ending = abandoned.ending();
    if (!Rollbacks.wasRestoredFirst(context, session.writer)) {
      context.requestCheck();
    }
    if (session.dropped()) {
      // UnconfirmedDeaths waits for the verdict.
      return;
    }
    WriterDeath attempt = WriterDeath.of(session, ending);
    List<WriterDeath> attempts = context.rows().edit(HISTORY, History::new).attempts;
    if (!attempts.isEmpty() && attempts.get(attempts.size() - 1).includes(session)) {
      attempt =
          joined(
              attempts.remove(attempts.size() - 1), attempt, session.lost() && !ending.nodeLost());
    }
    add(context, attempt, TargetSizes.leftBy(context, session));
  }

  /** Merges two ranks of one attempt. A known death replaces a mere silence. */
  private static WriterDeath joined(WriterDeath old, WriterDeath next, boolean countedAlready) {
    WriterDeath told = old.nodeLost() && !next.nodeLost() ? next : old;
    return new WriterDeath(
        old.id(),
        told.writer(),
        old.collective(),
        old.writers() + (countedAlready ? 0 : 1),
        told.nodeLost(),
        told.ending(),
        told.facts(),
        told.chunks(),
        told.openedNanos(),
        told.netcdf(),
        told.protection());
  }

  private static void add(DetectorContext context, WriterDeath attempt, @Nullable Long atRisk) {
    List<WriterDeath> attempts = context.rows().edit(HISTORY, History::new).attempts;
    attempts.add(attempt);
    if (attempts.size() > MAX_ATTEMPTS) {
      attempts.remove(0);
    }
    raise(context, attempt, attempts.subList(0, attempts.size() - 1), atRisk);
  }

  private static void returned(DetectorContext context, WriteSession session) {
    List<WriterDeath> attempts = context.rows().edit(HISTORY, History::new).attempts;
    if (!attempts.removeIf(attempt -> attempt.nodeLost() && attempt.includes(session))) {
      return;
    }
    String job = JobId.text(session.writer);
    for (int i = attempts.size() - 1; i >= 0; i--) {
      if (JobId.text(attempts.get(i).writer()).equals(job)) {
        raise(context, attempts.get(i), attempts.subList(0, i), null);
        return;
      }
    }
    context.alerts().resolveHarmless(job, "The node is back, with the writer alive.");
  }

  /** Updates the last attempt's alert, which goes on firing: the job's work is still unfinished. */
  private static void restored(DetectorContext context) {
    History history = context.rows().get(HISTORY);
    if (history == null || history.attempts.isEmpty()) {
      return;
    }
    int last = history.attempts.size() - 1;
    if (Rollbacks.after(context, history.attempts.get(last)) != null) {
      raise(context, history.attempts.get(last), history.attempts.subList(0, last), null);
    }
  }

  /** A later writer that cut off the dead one's data has repaired nothing. */
  private static void repaired(DetectorContext context) {
    if (FileCuts.isCut(context)) {
      return;
    }
    context.alerts().resolveAll(Repaired.REASON);
    context.rows().remove(HISTORY);
  }

  /** With a null {@code atRisk}, the alert keeps its figure. */
  private static void raise(
      DetectorContext context,
      WriterDeath attempt,
      List<WriterDeath> earlier,
      @Nullable Long atRisk) {
    Rollback rollback = Rollbacks.after(context, attempt);
    AlertDraft draft =
        AlertDraft.of(Severity.CRITICAL)
            .about(attempt.writer())
            .occurrence(attempt.id())
            .atRisk(atRisk)
            .partOfIncident(Incident.JOB_DEATH)
            .summary(summary(attempt, earlier.size(), rollback))
            .advice(
                rollback == null ? advice(context, attempt) : restoredAdvice(context, rollback));
    attempt.facts().forEach(draft::evidence);
    draft
        .evidence("program", attempt.writer().getProgram())
        .evidence("writers", attempt.writers())
        .evidence("attempts", earlier.size() + 1)
        .evidence("earlier_attempts", earlier.stream().map(WriterDeath::facts).toList());
    if (rollback != null) {
      draft
          .atRisk(rollback.displacedBytes() > 0 ? Long.valueOf(rollback.displacedBytes()) : atRisk)
          .evidence("restored_to", rollback.committedAt())
          .evidence("displaced_bytes", rollback.displacedBytes());
    }
    if (!attempt.chunks().isEmpty()) {
      draft.evidence("chunks", attempt.chunks());
    }
    context.alerts().raise(JobId.text(attempt.writer()), attempt.id(), draft);
  }

  private static String summary(WriterDeath attempt, int earlier, @Nullable Rollback rollback) {
    String what =
        attempt.chunks().isEmpty()
            ? "before the file was closed"
            : "while it rewrote " + AlertPhrases.list(attempt.chunks());
    Long resident = attempt.residentBytes();
    String memory = resident == null ? "" : ", holding " + Units.bytes(resident) + " of memory";
    String others =
        attempt.writers() > 1
            ? "; " + Units.count(attempt.writers() - 1, "other rank") + " had it open too"
            : "";
    String before =
        earlier > 0 ? "; " + Units.count(earlier, "earlier attempt") + " died on it as well" : "";
    String restored =
        rollback == null
            ? ""
            : "; the file was restored to its commit of " + rollback.committedAt();
    return "The writer (%s) %s %s%s%s%s%s."
        .formatted(
            WriterName.of(attempt.writer()),
            attempt.ending(),
            what,
            memory,
            others,
            before,
            restored);
  }

  private static String restoredAdvice(DetectorContext context, Rollback rollback) {
    String resume =
        "The file opens as it is, and stays incomplete until a later writer closes it: resume the job";
    return rollback.displacedBytes() == 0
        ? resume + "."
        : "%s, or first try for the %s written after the commit with `%s`."
            .formatted(
                resume,
                Units.bytes(rollback.displacedBytes()),
                Shell.salvage(context.key().path()));
  }

  private static String advice(DetectorContext context, WriterDeath attempt) {
    if (!attempt.chunks().isEmpty()) {
      return "Write those chunks again, and then run "
          + AlertPhrases.command("verify", context)
          + ".";
    }
    if (TrackedTarget.of(context).family() == Family.ZIP) {
      return "A zip store can be read only once it is closed: write it again, and have the job close it.";
    }
    String salvage = Shell.salvage(context.key().path());
    if (attempt.protection() == Protection.ROLLBACK) {
      return ("Until it is restored, the file can read wrong values without an error: get a copy of"
              + " its last commit with `%s`, or let the guard restore it, at the end of the run or"
              + " at the next guarded open on %s.")
          .formatted(salvage, attempt.writer().getHost());
    }
    if (attempt.protection() == Protection.ROLLBACK_ON_REQUEST) {
      return ("The file is not restored unasked, and can read wrong values without an error: keep it"
              + " as it is, and get a copy of its last known commit with `%s --rollback`, or what"
              + " reached the disk without that flag.")
          .formatted(salvage);
    }
    FlushAdvice flushing = FlushAdvice.of(context, attempt);
    return "Keep the file as it is, get back what reached the disk with `%s`, and %s%s."
        .formatted(
            salvage,
            attempt.outOfMemory() ? "give the job more memory; also " : "",
            flushing.clause("before it can be stopped"));
  }
}
