package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.Verdicts;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Chooses on whose behalf a target is read, and keeps one user's refusal from undoing another's
 * verdict.
 *
 * <p>A target's state is shown to its last writer, but a journal can name any path. So a writer who
 * turns out to be unable to read the target loses that place, once somebody else has a claim to it.
 */
public final class Readers {
  private Readers() {}

  /** Sends a request that no user has asked for, on behalf of the target's user. */
  public static void ask(RuleContext context, Object request) {
    OnBehalf.ask(context, request, routine(context));
  }

  /** The user on whose behalf the last verdict was made, if any. */
  public static @Nullable String ofLastVerdict(RuleContext context) {
    OnBehalf reader = lastReader(context);
    return reader == null ? null : reader.user();
  }

  /**
   * Whether the last verdict is evidence for the target's user, as no other could have forged it.
   */
  public static boolean lastWasOwners(RuleContext context) {
    return isOwners(context, lastReader(context));
  }

  /** Likewise, for the check that is under way. */
  public static boolean nextIsOwners(RuleContext context) {
    TargetChecks checks = TargetChecks.of(context);
    CheckRequest open = checks == null ? null : checks.stage.request();
    return open == null ? lastWasOwners(context) : isOwners(context, open.reader());
  }

  static boolean isOwners(RuleContext context, @Nullable OnBehalf reader) {
    String owner = TrackedTarget.of(context).owner();
    return reader == null || owner == null || owner.equals(reader.user());
  }

  private static @Nullable OnBehalf lastReader(RuleContext context) {
    TargetChecks checks = TargetChecks.of(context);
    return checks == null || checks.last == null ? null : checks.last.reader();
  }

  /**
   * Returns whether another user's check has found the target changed, so that its writer must be
   * tried first once more. It may have become something that the writer cannot read.
   */
  static boolean retriesWriter(
      RuleContext context, TargetChecks checks, Verdict verdict, CheckRequest request) {
    if (isOwners(context, request.reader())) {
      return false;
    }
    checks.retriedWriter =
        !checks.retriedWriter
            && checks.writerCouldRead
            && !Verdicts.isRefusal(verdict)
            && checks.last != null
            && !Objects.equals(checks.last.verdict().getStamp(), verdict.getStamp());
    if (checks.retriedWriter) {
      checks.triedWriter = null;
      checks.want(CheckDemand.FULL_RECHECK);
    }
    return checks.retriedWriter;
  }

  /** For a read that no user has asked for. */
  private static @Nullable OnBehalf routine(RuleContext context) {
    TrackedTarget target = TrackedTarget.of(context);
    OnBehalf writer = OnBehalf.of(target.lastWriter());
    TargetChecks checks = TargetChecks.of(context);
    AcceptedVerdict last = checks == null ? null : checks.last;
    // A writer who has since asked may have left the job's node long ago.
    boolean asBefore =
        last != null
            && (writer == null
                || (OnBehalf.sameUser(writer, last.reader())
                    && last.changes() == target.changes()));
    return asBefore && last != null ? last.reader() : writer;
  }

  /**
   * For the next check. The last writer is tried before anybody else, since they see the verdict.
   */
  static @Nullable OnBehalf next(RuleContext context, TargetChecks checks) {
    OnBehalf writer = OnBehalf.of(TrackedTarget.of(context).lastWriter());
    OnBehalf asker = checks.asks.isEmpty() ? null : checks.askers.get(checks.asks.get(0));
    if (asker == null) {
      return writer == null && !checks.asks.isEmpty() ? null : routine(context);
    }
    if (asker.host() == null && OnBehalf.sameUser(writer, asker)) {
      // The console runs on no node.
      return routine(context);
    }
    boolean tried = writer == null || writer.user().equals(checks.triedWriter);
    return tried || OnBehalf.sameUser(writer, asker) ? asker : routine(context);
  }

  /** The asks that a check on that user's behalf answers. An operator's is made for the writer. */
  static List<String> asksOf(RuleContext context, TargetChecks checks, @Nullable OnBehalf reader) {
    OnBehalf writer = OnBehalf.of(TrackedTarget.of(context).lastWriter());
    return checks.asks.stream()
        .filter(
            id -> {
              OnBehalf asker = checks.askers.getOrDefault(id, writer);
              return asker == null ? reader == null : OnBehalf.sameUser(asker, reader);
            })
        .toList();
  }

  /** Returns whether the verdict is the target's. If not, this has dealt with it. */
  static boolean admit(
      ProjectionContext context, TargetChecks checks, Verdict verdict, CheckRequest request) {
    OnBehalf reader = request.reader();
    boolean refused = Verdicts.isRefusal(verdict);
    if (reader == null) {
      return true;
    } else if (!refused) {
      TrackedTarget.readBy(context, reader.user());
    }
    TrackedTarget target = TrackedTarget.of(context);
    OnBehalf writer = OnBehalf.of(target.lastWriter());
    boolean anothersStands =
        checks.last != null
            && checks.last.reader() != null
            && !OnBehalf.sameUser(reader, checks.last.reader())
            && !Verdicts.isRefusal(checks.last.verdict());
    if (OnBehalf.sameUser(reader, writer)) {
      boolean hasRead = reader.user().equals(checks.triedWriter) && checks.writerCouldRead;
      checks.triedWriter = reader.user();
      checks.writerCouldRead = hasRead || !refused;
      if (checks.writerCouldRead || !(anothersStands || target.earlierWriter() != null)) {
        return true;
      }
      VerdictAcceptance.tellJob(context, verdict);
      TrackedTarget.forgetLastWriter(context);
      restore(context, checks, anothersStands);
    } else if (!refused) {
      if (writer != null && !checks.writerCouldRead) {
        TrackedTarget.forgetLastWriter(context);
      }
      return true;
    } else if (writer == null && !anothersStands) {
      return true;
    }
    refuseAsks(context, checks, request);
    return false;
  }

  /** The earlier verdict holds again if the target's stamp shows that nothing was written. */
  private static void restore(ProjectionContext context, TargetChecks checks, boolean stands) {
    if (stands && checks.last != null) {
      checks.last = checks.last.after(TrackedTarget.of(context).changes());
      StampChecks.ask(context);
    } else {
      checks.want(CheckDemand.FULL_RECHECK);
    }
  }

  /** The answers go out with the verdict that stands, or else with the next one. */
  private static void refuseAsks(
      ProjectionContext context, TargetChecks checks, CheckRequest request) {
    List<String> asks = request.awaitedAsks();
    asks.forEach(id -> checks.refusals.add(Verdicts.refusalOf(id)));
    if (!asks.isEmpty() && checks.last != null && checks.last.holdsFor(TrackedTarget.of(context))) {
      checks.last = checks.last.answering(request.id() + ".refused", checks.takeRefusals());
    }
  }
}
