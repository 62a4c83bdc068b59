package dev.chunkwatch.streams.detector.decodefailed;

import dev.chunkwatch.avro.ChunkList;
import dev.chunkwatch.avro.ChunkRequest;
import dev.chunkwatch.avro.ChunkVerdict;
import dev.chunkwatch.avro.DecodeFailure;
import dev.chunkwatch.avro.Family;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.EventTime;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal.Gone;
import dev.chunkwatch.streams.projection.Signal.Suspicion;
import dev.chunkwatch.streams.projection.Signal.Verified;
import dev.chunkwatch.streams.projection.content.ChunkRewrites;
import dev.chunkwatch.streams.projection.content.ChunkRewrites.Rewritten;
import dev.chunkwatch.streams.projection.content.ChunkRewrites.Write;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriteSession;
import dev.chunkwatch.streams.projection.file.WriterName;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A job's read, or a revalidation, could not decode a chunk.
 *
 * <p>The cause rests on two facts, which may arrive in any order and after the failure: whether
 * another write of that chunk overlapped the read, and whether the chunk decodes when read again.
 */
public final class DecodeFailedDetector implements Rule {
  static final String KIND = "decode-failed";

  private static final String REVALIDATION = "revalidation";
  private static final int MAX_CHUNKS = 20;
  private static final int MAX_FAILURES = 100;

  /** How long the alert waits for its cause. */
  private static final Duration TIMEOUT = Duration.ofSeconds(3);

  /** A shard is read in several parts, and can be replaced between them. */
  private static final Duration READ_TIME = Duration.ofSeconds(1);

  /** A truncation is journalled a little after the reader can see it. */
  private static final Duration JOURNAL_LAG = Duration.ofMillis(50);

  private static final Table<Failures> FAILURES = new Table<>("decode-failures", Failures.class);

  /** In rising order of what it takes to mend. */
  enum Cause {
    TRANSIENT,
    CONCURRENT_WRITE,
    PERSISTENT;

    String word() {
      return AlertJson.word(this).replace('_', '-');
    }
  }

  /** The failed read of one chunk by one job. */
  static final class Failure {
    String id = "";
    @Nullable Writer reader;
    String chunk = "";
    String codec = "";
    String detail = "";
    long version;
    long length;
    EventTime opened = new EventTime(0, 0, 0, 0);
    EventTime failed = opened;
    long heardAt;
    final List<WriterName> writers = new ArrayList<>();

    /** What reading it again found. */
    @Nullable Outcome again;

    /** Whether it was still bad when nobody wrote any more. */
    boolean lasting;

    String job() {
      return reader == null ? "" : JobId.text(reader);
    }

    @Nullable Cause cause() {
      if (lasting || (writers.isEmpty() && again == Outcome.DAMAGED)) {
        return Cause.PERSISTENT;
      } else if (!writers.isEmpty()) {
        return Cause.CONCURRENT_WRITE;
      }
      return again == Outcome.INTACT ? Cause.TRANSIENT : null;
    }
  }

  static final class Failures {
    final List<Failure> all = new ArrayList<>();
  }

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.onEvent(DecodeFailure.class, DecodeFailedDetector::failed);
    target.on(
        Rewritten.class, (step, r) -> update(step, r.key(), f -> addIfOverlapping(f, r.write())));
    target.on(
        ChunkVerdict.class, (step, v) -> update(step, v.getKey(), f -> f.again = v.getOutcome()));
    target.onTimer(KIND, DecodeFailedDetector::raiseAll);
    target.on(Verified.class, (step, verified) -> verified(step, verified.verdict()));
    target.follow(FAILURES, DecodeFailedDetector::restartTimeouts);
    target.on(Gone.class, (step, gone) -> gone(step));
  }

  private static void failed(RuleContext step, WriterEvent<DecodeFailure> act) {
    DecodeFailure event = act.body();
    // Verdicts name an HDF5 dataset without its leading slash.
    String chunk = event.getKey().replaceFirst("^/", "");
    List<Failure> all = step.rows().edit(FAILURES, Failures::new).all;
    List<Failure> ofJob =
        all.stream().filter(f -> f.job().equals(JobId.text(act.writer()))).toList();
    if (ofJob.size() >= MAX_CHUNKS || ofJob.stream().anyMatch(f -> f.chunk.equals(chunk))) {
      return;
    }
    Failure failure = new Failure();
    failure.id = act.id();
    failure.reader = act.writer();
    failure.chunk = chunk;
    failure.codec = event.getCodec();
    failure.detail = event.getDetail();
    failure.version = event.getVersion();
    failure.length = event.getLength();
    failure.failed = act.moment();
    failure.opened =
        act.moment()
            .plus(Duration.ofNanos(event.getReadAt() == 0 ? 0 : event.getReadAt() - act.nanos()));
    failure.heardAt = step.now();
    ChunkRewrites.of(step, failure.chunk).forEach(write -> addIfOverlapping(failure, write));
    if (TrackedTarget.of(step).family != Family.ZARR) {
      WriteSession.all(step).stream()
          .filter(session -> !session.writer.getId().equals(act.writer().getId()))
          .limit(MAX_CHUNKS)
          .forEach(session -> failure.writers.add(WriterName.of(session.writer)));
    }
    if (all.size() >= MAX_FAILURES) {
      // The oldest job's alert stays as it is.
      String oldest = all.get(0).job();
      all.removeIf(old -> old.job().equals(oldest));
    }
    all.add(failure);
    step.publish(
        new EngineOutput.RevalidatorWork(
            step.key(), new ChunkRequest(failure.chunk), TrackedTarget.of(step).owner()));
    step.signal(new Suspicion());
    raiseAll(step);
  }

  private static Failures restartTimeouts(RuleContext step, Failures failures) {
    failures.all.forEach(failure -> failure.heardAt = step.now());
    return failures;
  }

  private static void addIfOverlapping(Failure failure, Write write) {
    if (overlaps(failure, write)
        && !failure.writers.contains(write.who())
        && failure.writers.size() < MAX_CHUNKS) {
      failure.writers.add(write.who());
    }
  }

  private static boolean overlaps(Failure failure, Write write) {
    EventTime ended = write.ended();
    if (ended != null
        && ended.plus(write.inPlace() ? Duration.ZERO : READ_TIME).surelyBefore(failure.opened)) {
      return false;
    }
    // A reader that mends what it found broken did not break it.
    boolean own = failure.reader != null && failure.reader.getId().equals(write.who().id());
    if (failure.failed.plus(own ? Duration.ZERO : JOURNAL_LAG).surelyBefore(write.began())) {
      return false;
    }
    // Nor did a write whose finished result is what was read, unless that was a shard's index.
    return !write.inPlace()
        || failure.version == ChunkRewrites.NO_VERSION
        || failure.length == 0
        || write.produced() != failure.version;
  }

  private static void update(RuleContext step, String chunk, Consumer<Failure> change) {
    if (step.rows().get(FAILURES) != null) {
      step.rows().edit(FAILURES, Failures::new).all.stream()
          .filter(f -> f.chunk.equals(chunk))
          .forEach(change);
      raiseAll(step);
    }
  }

  private static void verified(RuleContext step, Verdict verdict) {
    ChunkList bad = verdict.getUndecodable();
    boolean decodes =
        bad == null
            && (verdict.getOutcome() == Outcome.INTACT
                || verdict.getOutcome() == Outcome.INCOMPLETE);
    Failures failures = step.rows().get(FAILURES);
    if (failures != null) {
      for (Failure failure : step.rows().edit(FAILURES, Failures::new).all) {
        failure.lasting =
            bad != null
                && (failure.again == Outcome.DAMAGED || bad.getNames().contains(failure.chunk));
        failure.again =
            failure.again == null || failure.again == Outcome.UNVERIFIED
                ? decodes ? Outcome.INTACT : Outcome.UNVERIFIED
                : failure.again;
      }
      raiseAll(step);
    }
    if (decodes && !verdict.getSampled()) {
      step.alerts().showVerdict(verdict);
      step.alerts().resolve(KIND);
      step.rows().remove(FAILURES);
    }
    // A job's own failure has told of it already.
    if (failures == null && bad != null) {
      raiseFound(step, Cause.PERSISTENT, bad);
    } else if (failures == null && verdict.getRecovered() != null) {
      raiseFound(step, Cause.TRANSIENT, verdict.getRecovered());
    }
  }

  /** The chunk cannot be read again now, but the job did fail on it. */
  private static void gone(RuleContext step) {
    if (step.rows().get(FAILURES) != null) {
      step.rows()
          .edit(FAILURES, Failures::new)
          .all
          .forEach(f -> f.again = f.again == null ? Outcome.UNVERIFIED : f.again);
      raiseAll(step);
      step.rows().remove(FAILURES);
    }
  }

  /** One alert for each job that failed to read, telling of its worst chunk. */
  private static void raiseAll(RuleContext step) {
    Map<String, List<Failure>> byJob = new TreeMap<>();
    for (Failure failure :
        Objects.requireNonNullElseGet(step.rows().get(FAILURES), Failures::new).all) {
      if (failure.cause() != null
          || failure.again != null
          || step.hasPassed(TIMEOUT, failure.heardAt, KIND)) {
        byJob.computeIfAbsent(failure.job(), job -> new ArrayList<>()).add(failure);
      }
    }
    byJob.forEach((job, failures) -> raise(step, job, failures));
  }

  private static void raise(RuleContext step, String job, List<Failure> failures) {
    Failure worst =
        Collections.max(
            failures,
            Comparator.comparing(Failure::cause, Comparator.nullsFirst(Comparator.naturalOrder())));
    List<String> chunks =
        failures.stream().map(f -> f.chunk).filter(key -> !key.isEmpty()).toList();
    String why = worst.writers.isEmpty() ? "" : WriterName.listed(worst.writers);
    AlertDraft notice =
        draft(step, worst.cause(), "The job could not decode " + name(worst.chunk), why)
            .about(worst.reader)
            .evidence("chunk", worst.chunk.isEmpty() ? null : worst.chunk)
            .evidence("chunks", chunks)
            .evidence("writers", WriterName.evidence(worst.writers))
            .evidence(
                "reader", worst.reader == null ? null : WriterName.of(worst.reader).evidence())
            .evidence("codec", worst.codec)
            .evidence("error", worst.detail);
    step.alerts().raise(KIND, "job " + job, failures.get(0).id, notice);
  }

  private static void raiseFound(RuleContext step, Cause cause, ChunkList chunks) {
    String first = chunks.getNames().isEmpty() ? "" : chunks.getNames().get(0);
    String more =
        chunks.getCount() > 1 ? " and " + Units.count(chunks.getCount() - 1, "other") : "";
    AlertDraft notice =
        draft(step, cause, "Revalidation could not decode " + name(first) + more, "")
            .about(TrackedTarget.of(step).lastWriter)
            .evidence("chunk", first)
            .evidence("chunks", chunks.getNames())
            .evidence("count", chunks.getCount())
            .evidence("writers", List.of());
    step.alerts().raise(KIND, REVALIDATION, Long.toString(step.offset()), notice);
  }

  private static AlertDraft draft(
      RuleContext step, @Nullable Cause cause, String what, String writers) {
    AlertDraft notice =
        AlertDraft.of(cause == Cause.PERSISTENT ? Severity.CRITICAL : Severity.WARNING)
            .evidence("cause", cause == null ? null : cause.word());
    if (cause == null) {
      return notice
          .summary(what + ", and it could not be read again to tell why.")
          .advice("Run " + AlertPhrases.command("verify", step) + " on a host that can read it.");
    }
    return switch (cause) {
      case CONCURRENT_WRITE ->
          notice
              .summary(
                  "%s, because it was being rewritten at that moment by %s."
                      .formatted(what, writers))
              .advice(
                  "Write shared chunks, such as coordinates, once before the tasks start, and leave"
                      + " them out of each task's write; the failed task can simply be run again.");
      case PERSISTENT ->
          notice
              .summary(what + ", and it stays that way: the stored bytes are damaged.")
              .advice(
                  "Write again or restore the regions that "
                      + AlertPhrases.command("verify", step)
                      + " lists.");
      case TRANSIENT ->
          notice
              .summary(what + ", but it decoded when read again, and no watched writer was at it.")
              .advice(
                  "Run the task again; if this repeats, look for a writer outside `chunkwatch run`,"
                      + " or report the node and file system to your site.");
    };
  }

  private static String name(String chunk) {
    return chunk.isEmpty() ? "a chunk" : chunk;
  }
}
