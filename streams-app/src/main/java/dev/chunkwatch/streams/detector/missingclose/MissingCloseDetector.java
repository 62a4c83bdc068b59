package dev.chunkwatch.streams.detector.missingclose;

import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Shell;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal.Abandoned;
import dev.chunkwatch.streams.projection.Signal.Gone;
import dev.chunkwatch.streams.projection.Signal.Repaired;
import dev.chunkwatch.streams.projection.Signal.Returned;
import dev.chunkwatch.streams.projection.Signal.Suspicion;
import dev.chunkwatch.streams.projection.Signal.Verified;
import dev.chunkwatch.streams.projection.content.FileCuts;
import dev.chunkwatch.streams.projection.file.SessionEnding;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriteSession;
import dev.chunkwatch.streams.projection.file.WriterName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The writer is gone, and the library never finished the file. */
public final class MissingCloseDetector implements Rule {
  public static final String KIND = "missing-close";

  private static final int MAX_ATTEMPTS = 10;
  private static final Table<History> HISTORY = new Table<>("deaths", History.class);

  /** A death whose close may be among its dropped events, until a verdict tells. */
  private static final Table<Attempt> DOUBTED = new Table<>("doubted-death", Attempt.class);

  /**
   * One go at writing the file, by one writer or by ranks that opened it together.
   *
   * @param writer the first of them to die
   * @param chunks what it was rewriting, in a store
   */
  record Attempt(
      String id,
      Writer writer,
      boolean collective,
      int writers,
      boolean nodeLost,
      String ending,
      Map<String, Object> facts,
      List<String> chunks) {

    boolean includes(WriteSession session) {
      Writer other = session.writer;
      return id.equals(session.id)
          || (collective
              && session.collective
              && JobId.text(writer).equals(JobId.text(other))
              && !Objects.equals(writer.getRank(), other.getRank()));
    }
  }

  /** The attempts that died since the file was last in order, oldest first. */
  static final class History {
    final List<Attempt> attempts = new ArrayList<>();
  }

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.on(Abandoned.class, MissingCloseDetector::abandoned);
    target.on(Returned.class, (step, returned) -> returned(step, returned.session()));
    target.on(Verified.class, (step, verified) -> settleDoubt(step, verified.verdict()));
    target.on(Repaired.class, (step, mended) -> repaired(step));
    target.follow(HISTORY);
    target.follow(DOUBTED);
    target.on(Gone.class, (step, gone) -> step.rows().remove(HISTORY));
  }

  private static void abandoned(RuleContext step, Abandoned abandoned) {
    if (!TrackedTarget.of(step).exists()) {
      return;
    }
    WriteSession session = abandoned.session();
    SessionEnding ending = abandoned.ending();
    Map<String, Object> facts = WriterName.of(session.writer).evidence();
    facts.putAll(ending.evidence());
    Attempt attempt =
        new Attempt(
            session.id,
            session.writer,
            session.collective,
            1,
            ending.nodeLost(),
            ending.phrase(),
            facts,
            session.openChunks.stream().limit(20).toList());
    step.signal(new Suspicion());
    if (session.dropped) {
      step.rows().put(DOUBTED, attempt);
      return;
    }
    List<Attempt> attempts = step.rows().edit(HISTORY, History::new).attempts;
    if (!attempts.isEmpty() && attempts.get(attempts.size() - 1).includes(session)) {
      attempt =
          joined(attempts.remove(attempts.size() - 1), attempt, session.lost && !ending.nodeLost());
    }
    add(step, attempt);
  }

  /** A death that is known says more than a silence, so it takes the place of one. */
  private static Attempt joined(Attempt old, Attempt news, boolean countedAlready) {
    Attempt told = old.nodeLost() && !news.nodeLost() ? news : old;
    return new Attempt(
        old.id(),
        told.writer(),
        old.collective(),
        old.writers() + (countedAlready ? 0 : 1),
        told.nodeLost(),
        told.ending(),
        told.facts(),
        told.chunks());
  }

  private static void settleDoubt(RuleContext step, Verdict verdict) {
    Attempt doubted = step.rows().get(DOUBTED);
    step.rows().remove(DOUBTED);
    if (doubted != null && verdict.getOutcome().compareTo(Outcome.INCOMPLETE) >= 0) {
      add(step, doubted);
    }
  }

  private static void add(RuleContext step, Attempt attempt) {
    List<Attempt> attempts = step.rows().edit(HISTORY, History::new).attempts;
    attempts.add(attempt);
    if (attempts.size() > MAX_ATTEMPTS) {
      attempts.remove(0);
    }
    raise(step, attempt, attempts.subList(0, attempts.size() - 1));
  }

  private static void returned(RuleContext step, WriteSession session) {
    List<Attempt> attempts = step.rows().edit(HISTORY, History::new).attempts;
    if (!attempts.removeIf(attempt -> attempt.nodeLost() && attempt.includes(session))) {
      return;
    }
    String job = JobId.text(session.writer);
    for (int i = attempts.size() - 1; i >= 0; i--) {
      if (JobId.text(attempts.get(i).writer()).equals(job)) {
        raise(step, attempts.get(i), attempts.subList(0, i));
        return;
      }
    }
    step.alerts().resolve(KIND, job);
  }

  /** A later writer that cut off the dead one's data has mended nothing. */
  private static void repaired(RuleContext step) {
    if (FileCuts.isCut(step)) {
      return;
    }
    step.alerts().resolve(KIND);
    step.rows().remove(HISTORY);
  }

  private static void raise(RuleContext step, Attempt attempt, List<Attempt> earlier) {
    AlertDraft notice =
        AlertDraft.of(Severity.CRITICAL)
            .about(attempt.writer())
            .partOfIncident(AlertPhrases.JOB_DEATH)
            .summary(summary(attempt, earlier.size()))
            .advice(advice(step, attempt));
    attempt.facts().forEach(notice::evidence);
    notice
        .evidence("program", attempt.writer().getProgram())
        .evidence("writers", attempt.writers())
        .evidence("attempts", earlier.size() + 1)
        .evidence("earlier_attempts", earlier.stream().map(Attempt::facts).toList());
    if (!attempt.chunks().isEmpty()) {
      notice.evidence("chunks", attempt.chunks());
    }
    step.alerts().raise(KIND, JobId.text(attempt.writer()), attempt.id(), notice);
  }

  private static String summary(Attempt attempt, int earlier) {
    String what =
        attempt.chunks().isEmpty()
            ? "before the file was closed"
            : "while it rewrote " + AlertPhrases.list(attempt.chunks());
    String memory =
        attempt.facts().get("rss_bytes") instanceof Number bytes
            ? ", holding " + Units.bytes(bytes.longValue()) + " of memory"
            : "";
    String others =
        attempt.writers() > 1
            ? "; " + Units.count(attempt.writers() - 1, "other rank") + " had it open too"
            : "";
    String before =
        earlier > 0 ? "; " + Units.count(earlier, "earlier attempt") + " died on it as well" : "";
    return "The writer (%s) %s %s%s%s%s."
        .formatted(WriterName.of(attempt.writer()), attempt.ending(), what, memory, others, before);
  }

  private static String advice(RuleContext step, Attempt attempt) {
    if (!attempt.chunks().isEmpty()) {
      return "Write those chunks again, and then run " + AlertPhrases.command("verify", step) + ".";
    }
    if (TrackedTarget.of(step).family == Family.ZIP) {
      return "A zip store can be read only once it is closed: write it again, and have the job close it.";
    }
    String prevention =
        Boolean.TRUE.equals(attempt.facts().get("out_of_memory"))
            ? "give the job more memory"
            : "have the job close or flush the file before it can be stopped";
    return "Keep the file as it is, get back what reached the disk with `%s`, and %s."
        .formatted(Shell.salvage(step.key().path()), prevention);
  }
}
