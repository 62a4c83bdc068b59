package dev.chunkwatch.streams.detector.overwritten;

import dev.chunkwatch.avro.DataAction;
import dev.chunkwatch.avro.DataNote;
import dev.chunkwatch.avro.Inventory;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Verdicts;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.UserChecks;
import dev.chunkwatch.streams.projection.file.AuthorJobs;
import dev.chunkwatch.streams.projection.file.TargetSizes;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.revalidation.Readers;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Tells a user that another user's job has destroyed their finished data. That job's alert only
 * prompts a check on their behalf. Their own alert rests on that check, and does not name the job.
 */
final class FormerOwner {
  private static final String SLOT = "former-owner ";
  private static final PrivateTable<Former> FORMER =
      new PrivateTable<>("former-owner", Former.class);

  /** Who had finished the target, how large it was, and whether another's alert reports a loss. */
  record Former(Writer writer, long bytes, boolean suspected) {
    String slot() {
      return SLOT + writer.getUser();
    }
  }

  private FormerOwner() {}

  static void register(Reactions<DetectorContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.on(Signal.Replacing.class, (context, it) -> replace(context, it.event().writer()));
    target.onEvent(DataNote.class, FormerOwner::note);
    target.on(Signal.Reviewed.class, (context, it) -> check(context, it.verdict()));
  }

  /** Call it when the destroying job gets its alert. */
  static void suspectLoss(DetectorContext context) {
    Former former = context.rows().get(FORMER);
    if (former != null && !former.suspected()) {
      context.rows().put(FORMER, new Former(former.writer(), former.bytes(), true));
      UserChecks.ask(context, former.writer());
    }
  }

  private static void replace(DetectorContext context, Writer by) {
    TrackedTarget old = TrackedTarget.of(context);
    Writer last = old.lastWriter();
    if (last == null || !old.closed() || old.writers() > 0 || isTold(context)) {
      return;
    }
    if (last.getUser().equals(by.getUser()) || old.removed()) {
      context.rows().remove(FORMER);
    } else {
      remember(context, last);
    }
  }

  /** A store's arrays are discarded by a writer that has opened it already. */
  private static void note(DetectorContext context, WriterEvent<DataNote> event) {
    Writer earlier = TrackedTarget.of(context).earlierWriter();
    if (event.body().getAction() == DataAction.DISCARDED
        && context.rows().get(FORMER) == null
        && earlier != null
        && !earlier.getUser().equals(event.writer().getUser())
        && AuthorJobs.users(context).contains(earlier.getUser())) {
      remember(context, earlier);
    }
  }

  private static void remember(DetectorContext context, Writer writer) {
    long bytes = Objects.requireNonNullElse(TargetSizes.whole(context), 0L);
    context.rows().put(FORMER, new Former(writer, bytes, false));
  }

  private static boolean isTold(DetectorContext context) {
    Former former = context.rows().get(FORMER);
    return former != null && context.alerts().isFiring(former.slot());
  }

  private static void check(DetectorContext context, Verdict verdict) {
    Former former = context.rows().get(FORMER);
    if (former == null || !former.suspected() || verdict.getMissing()) {
      return;
    }
    String loss = lossIn(verdict, former);
    if (!former.writer().getUser().equals(Readers.ofLastVerdict(context))) {
      if (loss == null && isTold(context) && Readers.lastWasOwners(context)) {
        UserChecks.ask(context, former.writer());
      }
    } else if (loss != null) {
      AlertDraft draft =
          AlertDraft.of(Severity.CRITICAL)
              .about(former.writer())
              .summary(
                  "Another user's job replaced what the job had finished here, and %s."
                      .formatted(loss))
              .advice(
                  "Restore it from a backup or write it again, and check who may write to this path.")
              .atRisk(former.bytes() == 0 ? null : former.bytes())
              .evidence("cause", "by-another-user");
      context.alerts().raise(former.slot(), verdict.getRequest(), draft);
    } else if (Verdicts.isSound(verdict)) {
      context.alerts().resolve(former.slot(), Signal.Repaired.REASON);
      context.rows().remove(FORMER);
    }
  }

  /** Null unless the verdict itself shows that data is gone. */
  private static @Nullable String lossIn(Verdict verdict, Former former) {
    Outcome outcome = Verdicts.outcomeBesideGaps(verdict);
    Inventory now = verdict.getInventory();
    long bytes = Math.max(verdict.getBytes(), now == null ? 0 : now.getFileBytes());
    boolean shrunk = bytes < former.bytes() && outcome != Outcome.UNVERIFIED;
    if (shrunk && verdict.getArrays() == 0) {
      return "no array took its place";
    } else if (outcome.compareTo(Outcome.INCOMPLETE) >= 0) {
      return "what took its place is " + AlertJson.word(outcome);
    }
    boolean unfilled =
        now != null
            && now.getArrays().stream().anyMatch(a -> a.getDeclared() && a.getStoredBytes() == 0);
    return shrunk && unfilled ? "left an array without values" : null;
  }
}
