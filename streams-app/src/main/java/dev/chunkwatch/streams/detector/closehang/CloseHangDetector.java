package dev.chunkwatch.streams.detector.closehang;

import dev.chunkwatch.avro.CallEnter;
import dev.chunkwatch.avro.CallLeave;
import dev.chunkwatch.avro.CallSample;
import dev.chunkwatch.avro.NodePause;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.Incident;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal.Abandoned;
import dev.chunkwatch.streams.projection.Signal.Finished;
import dev.chunkwatch.streams.projection.Signal.Gone;
import dev.chunkwatch.streams.projection.Signal.Repaired;
import dev.chunkwatch.streams.projection.file.TargetSizes;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriteSession;
import dev.chunkwatch.streams.projection.file.WriterName;
import dev.chunkwatch.streams.projection.node.NodePauses;
import java.time.Duration;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Some ranks are inside a close that does not return, because others have not called it. Capture
 * reports only calls on the file, so a wait in the job's own barrier never gets here.
 */
public final class CloseHangDetector implements Detector {
  private static final String TIMER = "close-hang";
  static final Setting<Duration> AFTER = Setting.duration("close-hang.after", "60s");

  private static final int MAX_DETAILED = 64;
  private static final int MAX_LISTED = 1024;
  private static final Duration RECHECK = Duration.ofSeconds(1);

  /** By writer, for those that opened the file together. */
  private static final PrivateTable<Rank> RANKS = new PrivateTable<>("rank", Rank.class);

  static final class Rank {
    @Nullable Writer writer;

    /** The call on this file that it is inside. */
    @Nullable String call;

    boolean closing;
    long since;

    /** The id of the event that entered it. */
    String entry = "";

    /** Its latest call of any kind. */
    @Nullable String lastCall;

    boolean inside;

    int number() {
      return writer == null || writer.getRank() == null ? -1 : writer.getRank();
    }
  }

  @Override
  public AlertKind kind() {
    return AlertKind.CLOSE_HANG;
  }

  @Override
  public List<Setting<?>> settings() {
    return List.of(AFTER);
  }

  @Override
  public void register(Reactions<DetectorContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(
        Open.class,
        (context, event) -> join(context, event.writer(), event.body().getCollective()));
    target.onEvent(CallEnter.class, CloseHangDetector::enter);
    target.onEvent(
        CallLeave.class, (context, event) -> edit(context, event, rank -> leave(context, rank)));
    target.onEvent(CallSample.class, CloseHangDetector::sample);
    target.on(Finished.class, (context, finished) -> depart(context, finished.session(), true));
    target.on(Abandoned.class, (context, abandoned) -> depart(context, abandoned.session(), false));
    target.on(Gone.class, (context, gone) -> context.rows().clear(RANKS));
    target.on(Repaired.class, (context, repaired) -> context.alerts().resolveAll(Repaired.REASON));
    target.on(NodePause.class, (context, pause) -> context.wakeIn(TIMER, Duration.ZERO));
    target.onTimer(TIMER, CloseHangDetector::check);
  }

  private static void join(DetectorContext context, Writer writer, boolean collective) {
    if (collective) {
      context.rows().edit(RANKS, writer.getId(), Rank::new).writer = writer;
    }
  }

  private static void edit(DetectorContext context, WriterEvent<?> event, Consumer<Rank> change) {
    if (context.rows().get(RANKS, event.writer().getId()) != null) {
      change.accept(context.rows().edit(RANKS, event.writer().getId(), Rank::new));
    }
  }

  private static void enter(DetectorContext context, WriterEvent<CallEnter> event) {
    edit(
        context,
        event,
        rank -> {
          rank.call = event.body().getCall();
          rank.closing = event.body().getClosing();
          // From its arrival, not its age: the end of a call in a backlog is in the next batch.
          rank.since = context.now();
          rank.entry = event.id();
          context.wakeIn(TIMER, context.setting(AFTER));
        });
  }

  private static void sample(DetectorContext context, WriterEvent<CallSample> event) {
    edit(
        context,
        event,
        rank -> {
          rank.lastCall = event.body().getCall();
          rank.inside = event.body().getInside();
        });
  }

  /** One rank's return shows that the collective call has completed. */
  private static void leave(DetectorContext context, Rank rank) {
    if (rank.call != null
        && rank.writer != null
        && context.alerts().isFiring(JobId.text(rank.writer))) {
      context.alerts().resolveHarmless(JobId.text(rank.writer), "The call has returned.");
      // The others' returns are still on their way, and must not count as more of the hang.
      for (String other : context.rows().all(RANKS).keySet()) {
        context.rows().edit(RANKS, other, Rank::new).since = context.now();
      }
    }
    rank.call = null;
  }

  /** A job that is killed while it hangs never completes its close, so its alert stays. */
  private static void depart(DetectorContext context, WriteSession session, boolean finished) {
    Rank rank = session.collective() ? context.rows().get(RANKS, session.writer.getId()) : null;
    if (rank != null) {
      if (finished) {
        leave(context, rank);
      }
      context.rows().remove(RANKS, session.writer.getId());
    }
  }

  private static void check(DetectorContext context) {
    List<Rank> ranks =
        context.rows().all(RANKS).values().stream()
            .sorted(Comparator.comparingInt(Rank::number))
            .toList();
    boolean closing = ranks.stream().anyMatch(rank -> rank.call != null && rank.closing);
    Map<Boolean, List<Rank>> inside =
        ranks.stream()
            .collect(
                Collectors.partitioningBy(rank -> rank.call != null && rank.closing == closing));
    List<Rank> waiting = inside.getOrDefault(true, List.of());
    List<Rank> missing = inside.getOrDefault(false, List.of());
    long since = waiting.stream().mapToLong(rank -> rank.since).min().orElse(-1);
    if (waiting.isEmpty()
        || !TrackedTarget.of(context).exists()
        || !context.hasPassed(context.setting(AFTER), since, TIMER)) {
      return;
    }
    context.wakeIn(TIMER, RECHECK);
    // With every rank inside, or with data still flowing, the call is slow and does not hang.
    boolean quiet =
        context.since(TrackedTarget.of(context).changedAt()).compareTo(context.setting(AFTER)) >= 0;
    boolean certain =
        WriteSession.all(context).stream()
            .noneMatch(
                session ->
                    session.dropped()
                        || session.lost()
                        || !NodePauses.isSteady(
                            context, session.writer, context.setting(AFTER), TIMER));
    // A rank that computes may yet come; one that is itself blocked in MPI is a deadlock.
    boolean stuck = closing || missing.stream().anyMatch(rank -> rank.inside);
    // Under a static HDF5 only MPI's calls are seen, and any of them may be part of a close.
    boolean perhapsClosing =
        !missing.isEmpty() && String.valueOf(waiting.get(0).call).startsWith("MPI_");
    if (quiet && certain && (stuck || perhapsClosing)) {
      raise(context, waiting, missing, closing, stuck);
    }
  }

  private static void raise(
      DetectorContext context,
      List<Rank> waiting,
      List<Rank> missing,
      boolean closing,
      boolean stuck) {
    Rank first = waiting.get(0);
    String where = closing ? "closing the file" : "in " + first.call + " on the file";
    String whom =
        missing.isEmpty()
            ? ", and no watched rank is missing"
            : " for "
                + AlertPhrases.list(missing.stream().map(CloseHangDetector::describe).toList());
    AlertDraft draft =
        AlertDraft.of(stuck ? Severity.CRITICAL : Severity.WARNING)
            .about(first.writer)
            .partOfIncident(Incident.JOB_DEATH)
            .atRisk(TargetSizes.whole(context))
            .summary(
                "%s %s waited more than %s %s%s."
                    .formatted(
                        Units.count(waiting.size(), "rank"),
                        waiting.size() == 1 ? "has" : "have",
                        Units.duration(context.setting(AFTER)),
                        where,
                        whom))
            .advice(
                missing.isEmpty()
                    ? "See that all ranks make the same HDF5 calls in the same order, and that the file system answers."
                    : "Every rank that opened the file must close it: find what keeps the missing ranks from getting there.")
            .evidence(
                "waiting_ranks", waiting.stream().limit(MAX_LISTED).map(Rank::number).toList())
            .evidence("waiting_count", waiting.size())
            .evidence(
                "missing_ranks", missing.stream().limit(MAX_LISTED).map(Rank::number).toList())
            .evidence("missing_count", missing.size())
            .evidence(
                "hosts",
                Stream.concat(missing.stream(), waiting.stream())
                    .map(CloseHangDetector::host)
                    .distinct()
                    .limit(MAX_LISTED)
                    .toList())
            .evidence("call", first.call)
            .evidence(
                "missing",
                missing.stream().limit(MAX_DETAILED).map(CloseHangDetector::evidence).toList());
    String job = first.writer == null ? "" : JobId.text(first.writer);
    context.alerts().raise(job, first.entry, draft);
  }

  private static String describe(Rank rank) {
    String doing =
        rank.lastCall == null ? "" : (rank.inside ? ", inside " : ", last in ") + rank.lastCall;
    return "rank %d (on %s%s)".formatted(rank.number(), host(rank), doing);
  }

  private static Map<String, Object> evidence(Rank rank) {
    Map<String, Object> facts =
        rank.writer == null ? new LinkedHashMap<>() : WriterName.of(rank.writer).evidence();
    facts.put("last_call", rank.lastCall);
    facts.put("inside", rank.inside);
    return facts;
  }

  private static String host(Rank rank) {
    return rank.writer == null ? "" : rank.writer.getHost();
  }
}
