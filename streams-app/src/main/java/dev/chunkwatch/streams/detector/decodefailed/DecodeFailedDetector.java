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
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.ShortVersions;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.schemas.Verdicts;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.EventTime;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.Signal.Gone;
import dev.chunkwatch.streams.projection.Signal.Rewritten;
import dev.chunkwatch.streams.projection.Signal.Verified;
import dev.chunkwatch.streams.projection.UserChecks;
import dev.chunkwatch.streams.projection.alert.DamageOrigins;
import dev.chunkwatch.streams.projection.content.ChunkRewrites;
import dev.chunkwatch.streams.projection.content.ChunkRewrites.Write;
import dev.chunkwatch.streams.projection.file.Rollbacks;
import dev.chunkwatch.streams.projection.file.TargetSizes;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriteSession;
import dev.chunkwatch.streams.projection.file.WriterName;
import dev.chunkwatch.streams.projection.revalidation.Readers;
import dev.chunkwatch.streams.projection.revalidation.Revalidation;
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
public final class DecodeFailedDetector implements Detector {
  private static final String TIMER = "decode-failed";

  private static final String REVALIDATION = "revalidation";
  private static final int MAX_CHUNKS = 20;
  private static final int MAX_FAILURES = 100;

  /** How long the alert waits for its cause. */
  private static final Duration TIMEOUT = Duration.ofSeconds(3);

  /** A shard is read in several parts, and can be replaced between them. */
  private static final Duration READ_TIME = Duration.ofSeconds(1);

  /** A truncation is journalled a little after the reader can see it. */
  private static final Duration JOURNAL_LAG = Duration.ofMillis(50);

  private static final PrivateTable<Failures> FAILURES =
      new PrivateTable<>("decode-failures", Failures.class);

  /** From least to most severe. */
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

    /** A read that was refused, perhaps to another user, undoes no earlier finding. */
    void readAgain(Outcome found) {
      again = again != null && found == Outcome.UNVERIFIED ? again : found;
    }

    /** Whether it was still bad when nobody wrote any more. */
    boolean lasting;

    boolean isOf(@Nullable String user) {
      return reader != null && reader.getUser().equals(user);
    }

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
  public AlertKind kind() {
    return AlertKind.DECODE_FAILED;
  }

  @Override
  public void register(Reactions<DetectorContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(DecodeFailure.class, DecodeFailedDetector::failed);
    target.on(
        Rewritten.class,
        (context, r) -> update(context, r.key(), f -> addIfOverlapping(f, r.write())));
    target.on(
        ChunkVerdict.class,
        (context, v) -> update(context, v.getKey(), f -> f.readAgain(v.getOutcome())));
    target.onTimer(TIMER, DecodeFailedDetector::raiseAll);
    target.on(Verified.class, (context, verified) -> verified(context, verified.verdict()));
    target.follow(FAILURES, DecodeFailedDetector::arrive);
    target.on(Gone.class, (context, gone) -> gone(context));
    target.on(Signal.Substituted.class, (context, substituted) -> context.rows().remove(FAILURES));
  }

  private static void failed(DetectorContext context, WriterEvent<DecodeFailure> event) {
    DecodeFailure read = event.body();
    // Verdicts name an HDF5 dataset without its leading slash.
    String chunk = read.getKey().replaceFirst("^/", "");
    List<Failure> all = context.rows().edit(FAILURES, Failures::new).all;
    List<Failure> ofJob =
        all.stream().filter(f -> f.job().equals(JobId.text(event.writer()))).toList();
    if (ofJob.size() >= MAX_CHUNKS || ofJob.stream().anyMatch(f -> f.chunk.equals(chunk))) {
      return;
    }
    Failure failure = new Failure();
    failure.id = event.id();
    failure.reader = event.writer();
    failure.chunk = chunk;
    failure.codec = read.getCodec();
    failure.detail = read.getDetail();
    failure.version = read.getVersion();
    failure.length = read.getLength();
    failure.failed = event.moment();
    failure.opened =
        event
            .moment()
            .plus(Duration.ofNanos(read.getReadAt() == 0 ? 0 : read.getReadAt() - event.nanos()));
    failure.heardAt = context.now();
    ChunkRewrites.of(context, failure.chunk).forEach(write -> addIfOverlapping(failure, write));
    if (TrackedTarget.of(context).family() != Family.ZARR) {
      WriteSession.all(context).stream()
          .filter(session -> !session.writer.getId().equals(event.writer().getId()))
          .limit(MAX_CHUNKS)
          .forEach(session -> failure.writers.add(WriterName.of(session.writer)));
    }
    if (all.size() >= MAX_FAILURES) {
      // The oldest job's alert stays as it is.
      String oldest = all.get(0).job();
      all.removeIf(old -> old.job().equals(oldest));
    }
    all.add(failure);
    context.askRevalidator(new ChunkRequest(failure.chunk), failure.reader);
    context.requestCheck();
    if (TrackedTarget.of(context).owner() == null) {
      UserChecks.ask(context, event.writer());
    }
    raiseAll(context);
  }

  /** Another user's failures stay behind, as that user may not know the new name. */
  private static Failures arrive(DetectorContext context, Failures failures) {
    String owner = TrackedTarget.of(context).owner();
    failures.all.removeIf(failure -> !failure.isOf(owner));
    failures.all.forEach(failure -> failure.heardAt = context.now());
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
    // A reader that repairs what it found broken did not break it.
    boolean own = failure.reader != null && failure.reader.getId().equals(write.who().id());
    if (failure.failed.plus(own ? Duration.ZERO : JOURNAL_LAG).surelyBefore(write.began())) {
      return false;
    }
    // Nor did a write whose finished result is what was read, unless that was a shard's index.
    return !write.inPlace()
        || failure.version == ShortVersions.UNKNOWN
        || failure.length == 0
        || write.produced() != ShortVersions.of(failure.version);
  }

  private static void update(DetectorContext context, String chunk, Consumer<Failure> change) {
    if (context.rows().get(FAILURES) != null) {
      context.rows().edit(FAILURES, Failures::new).all.stream()
          .filter(f -> f.chunk.equals(chunk))
          .forEach(change);
      raiseAll(context);
    }
  }

  private static void verified(DetectorContext context, Verdict verdict) {
    ChunkList bad = verdict.getUndecodable();
    boolean decodes =
        bad == null
            && verdict.getFindings().stream()
                .noneMatch(finding -> FindingKind.UNSUPPORTED_CODEC.is(finding.getKind()))
            && (Verdicts.isSound(verdict) || verdict.getOutcome() == Outcome.INCOMPLETE);
    Failures failures = context.rows().get(FAILURES);
    if (failures != null) {
      for (Failure failure : context.rows().edit(FAILURES, Failures::new).all) {
        failure.lasting =
            bad != null
                && (failure.again == Outcome.DAMAGED || bad.getNames().contains(failure.chunk));
        failure.again =
            failure.again == null || failure.again == Outcome.UNVERIFIED
                ? decodes ? Outcome.INTACT : Outcome.UNVERIFIED
                : failure.again;
      }
      raiseAll(context);
    }
    if (decodes && !verdict.getSampled()) {
      context.alerts().showVerdict(verdict);
      context.alerts().resolveAll("The whole target decodes.");
      forgetReported(context);
    }
    if (Rollbacks.isDue(context)) {
      // The restore mends what does not decode, and until then missing-close shows the verdict.
      return;
    }
    if (!Readers.lastWasOwners(context)) {
      return;
    }
    String owner = TrackedTarget.of(context).owner();
    // The failure of one of that user's own jobs has reported it already.
    boolean told =
        failures != null && failures.all.stream().anyMatch(f -> owner == null || f.isOf(owner));
    if (!told && bad != null) {
      raiseFound(context, Cause.PERSISTENT, bad);
    } else if (failures == null && verdict.getRecovered() != null) {
      raiseFound(context, Cause.TRANSIENT, verdict.getRecovered());
    }
  }

  /** The chunk cannot be read again now, but the job did fail on it. */
  private static void gone(DetectorContext context) {
    if (context.rows().get(FAILURES) != null) {
      context
          .rows()
          .edit(FAILURES, Failures::new)
          .all
          .forEach(f -> f.again = f.again == null ? Outcome.UNVERIFIED : f.again);
      raiseAll(context);
      context.rows().remove(FAILURES);
    }
  }

  /** One alert for each job that failed to read, about its worst chunk. */
  private static void raiseAll(DetectorContext context) {
    Map<String, List<Failure>> byJob = new TreeMap<>();
    for (Failure failure :
        Objects.requireNonNullElseGet(context.rows().get(FAILURES), Failures::new).all) {
      if (isReportable(context, failure)) {
        byJob.computeIfAbsent(failure.job(), job -> new ArrayList<>()).add(failure);
      }
    }
    byJob.forEach((job, failures) -> raise(context, job, failures));
  }

  /** Whether its cause is known, or has been awaited long enough. */
  private static boolean isReportable(DetectorContext context, Failure failure) {
    return !failure.writers.isEmpty()
        || ((failure.lasting || failure.again != null) && !mayAwaitAWrite(context, failure))
        || context.hasPassed(TIMEOUT, failure.heardAt, TIMER);
  }

  private static void forgetReported(DetectorContext context) {
    if (context.rows().get(FAILURES) != null) {
      List<Failure> all = context.rows().edit(FAILURES, Failures::new).all;
      all.removeIf(failure -> isReportable(context, failure));
      if (all.isEmpty()) {
        context.rows().remove(FAILURES);
      }
    }
  }

  /** Whether another writer's agent may still hold the write that explains the failure. */
  private static boolean mayAwaitAWrite(DetectorContext context, Failure failure) {
    WriteSession own = failure.reader == null ? null : WriteSession.of(context, failure.reader);
    return TrackedTarget.of(context).writers() > (own == null ? 0 : 1);
  }

  private static void raise(DetectorContext context, String job, List<Failure> failures) {
    Failure worst =
        Collections.max(
            failures,
            Comparator.comparing(Failure::cause, Comparator.nullsFirst(Comparator.naturalOrder())));
    List<String> chunks =
        failures.stream().map(f -> f.chunk).filter(key -> !key.isEmpty()).toList();
    String why = worst.writers.isEmpty() ? "" : AlertPhrases.writers(worst.writers);
    AlertDraft draft =
        draft(context, worst.cause(), "The job could not decode " + name(context, worst.chunk), why)
            .about(worst.reader)
            .occurrence(chunks)
            .atRisk(worst.cause() == Cause.PERSISTENT ? bytesOf(context, failures) : null)
            .evidence("chunk", worst.chunk.isEmpty() ? null : worst.chunk)
            .evidence("chunks", chunks)
            .evidence("writers", WriterName.evidence(worst.writers))
            .evidence(
                "reader", worst.reader == null ? null : WriterName.of(worst.reader).evidence())
            .evidence("codec", worst.codec)
            .evidence("error", worst.detail);
    context.alerts().raise("job " + job, failures.get(0).id, draft);
  }

  /** What was read of a chunk that is cut short is less than what is lost. */
  private static @Nullable Long bytesOf(DetectorContext context, List<Failure> failures) {
    long read = failures.stream().mapToLong(failure -> failure.length).sum();
    Long usual = TargetSizes.ofChunks(context, failures.size());
    return read > Objects.requireNonNullElse(usual, 0L) ? Long.valueOf(read) : usual;
  }

  private static void raiseFound(DetectorContext context, Cause cause, ChunkList chunks) {
    String first = chunks.getNames().isEmpty() ? "" : chunks.getNames().get(0);
    String more =
        chunks.getCount() > 1 ? " and " + Units.count(chunks.getCount() - 1, "other") : "";
    AlertDraft draft =
        draft(context, cause, "Revalidation could not decode " + name(context, first) + more, "")
            .about(TrackedTarget.of(context).lastWriter())
            .occurrence(chunks)
            .atRisk(
                cause == Cause.PERSISTENT ? TargetSizes.ofChunks(context, chunks.getCount()) : null)
            .evidence("chunk", first)
            .evidence("chunks", chunks.getNames())
            .evidence("count", chunks.getCount())
            .evidence("writers", List.of());
    context.alerts().raise(REVALIDATION, Long.toString(context.offset()), draft);
  }

  private static AlertDraft draft(
      DetectorContext context, @Nullable Cause cause, String what, String writers) {
    AlertDraft draft =
        AlertDraft.of(cause == Cause.PERSISTENT ? Severity.CRITICAL : Severity.WARNING)
            .partOf(DamageOrigins.of(context))
            .evidence("cause", cause == null ? null : cause.word());
    if (cause == null) {
      return draft
          .summary(what + ", and it could not be read again to tell why.")
          .advice(
              "Run " + AlertPhrases.command("verify", context) + " on a host that can read it.");
    }
    return switch (cause) {
      case CONCURRENT_WRITE ->
          draft
              .summary(
                  "%s, because it was being rewritten at that moment by %s."
                      .formatted(what, writers))
              .advice(
                  "Write shared chunks, such as coordinates, once before the tasks start, and leave"
                      + " them out of each task's write; the failed task can simply be run again.");
      case PERSISTENT ->
          draft
              .summary(what + ", and it stays that way: the stored bytes are damaged.")
              .advice(
                  "Write again or restore the regions that "
                      + AlertPhrases.command("verify", context)
                      + " lists.");
      case TRANSIENT ->
          draft
              .summary(what + ", but it decoded when read again, and no watched writer was at it.")
              .advice(
                  "Run the task again; if this repeats, look for a writer outside `chunkwatch run`,"
                      + " or report the node and file system to your site.");
    };
  }

  /** In a store it has a key. In a file only its dataset is known. */
  private static String name(DetectorContext context, String chunk) {
    if (chunk.isEmpty()) {
      return "a chunk";
    }
    Verdict verdict = Revalidation.current(context);
    boolean store =
        TrackedTarget.of(context).family() == Family.ZARR
            || (verdict != null && verdict.getFormat().startsWith("zarr"));
    return (store ? "chunk " : "a chunk of ") + chunk;
  }
}
