package dev.chunkwatch.revalidator.queue;

import dev.chunkwatch.avro.Census;
import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.ChunkRequest;
import dev.chunkwatch.avro.ChunkVerdict;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Stamp;
import dev.chunkwatch.avro.StampRequest;
import dev.chunkwatch.avro.Suspension;
import dev.chunkwatch.avro.SuspensionReport;
import dev.chunkwatch.avro.SuspensionRequest;
import dev.chunkwatch.revalidator.access.TargetSnapshot;
import dev.chunkwatch.revalidator.check.RequestHandler;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.revalidator.suspension.SuspensionCheck;
import dev.chunkwatch.revalidator.verdict.VerdictConverter;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Schedules requests. Chunks, censuses, stamps and checks, short and long, have separate thread
 * pools, so that none waits behind a slower kind. A request replaces an unanswered one with the
 * same question, whose reading may have begun before the change that prompted the new one.
 */
public final class RequestDispatcher implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RequestDispatcher.class);

  /** After this long a chunk or a census is answered as unknown, even if its read never returns. */
  static final Duration TIMEOUT = Duration.ofSeconds(30);

  /** Where answers go. */
  public interface AnswerSink {
    void send(Key key, Envelope answer, Runnable whenSent);
  }

  /** Forwards a request that another revalidator should answer, and returns false for the rest. */
  public interface Forwarder {
    boolean forward(Key key, @Nullable DigestPages pages, Request request)
        throws InterruptedException, IOException;
  }

  /** Stands for the answer to a request that was forwarded. */
  private static final Object FORWARDED = new Object();

  private final RequestHandler handler;
  private final Forwarder forwarder;
  private final AnswerSink answers;
  private final SuspensionCheck suspensions = new SuspensionCheck();
  private final Duration timeout;
  private final ScheduledExecutorService chunks = DaemonPools.pool("chunkwatch-chunks", 2);
  private final ScheduledExecutorService censuses = DaemonPools.pool("chunkwatch-census", 2);
  private final ScheduledExecutorService stamps = DaemonPools.pool("chunkwatch-stamps", 2);
  private final ScheduledExecutorService longStamps = DaemonPools.pool("chunkwatch-long-stamps", 2);
  private final ScheduledExecutorService backgroundChecks =
      DaemonPools.pool("chunkwatch-background-checks", 1);
  private final ScheduledExecutorService suspensionChecks =
      DaemonPools.pool("chunkwatch-silences", 1);
  private final ScheduledExecutorService shortChecks;
  private final ScheduledExecutorService longChecks;
  private final ScheduledExecutorService timer = DaemonPools.timer("chunkwatch-timeout");
  private final Map<Question, Task> open = new HashMap<>();
  private final AtomicInteger unanswered = new AtomicInteger();

  /** A step towards a request's answer. */
  private interface Work {
    void run() throws InterruptedException, IOException;
  }

  /** What makes two requests the same. */
  private record Question(Key key, Class<?> kind, String subject) {}

  public RequestDispatcher(
      RequestHandler handler, int threads, AnswerSink answers, Forwarder forwarder) {
    this(handler, threads, answers, forwarder, TIMEOUT);
  }

  RequestDispatcher(
      RequestHandler handler,
      int threads,
      AnswerSink answers,
      Forwarder forwarder,
      Duration timeout) {
    this.handler = handler;
    this.answers = answers;
    this.forwarder = forwarder;
    this.timeout = timeout;
    this.shortChecks = DaemonPools.pool("chunkwatch-short-checks", threads);
    this.longChecks = DaemonPools.pool("chunkwatch-long-checks", 2);
  }

  /**
   * Submits a check of a whole target.
   *
   * @param origin identifies the request to {@link #abandon}
   * @param user the user to whose revalidator it may be forwarded
   * @param pages closed once they are not needed
   * @param done run once the answer is in the log, or a later request has replaced this one
   */
  void submit(
      Object origin,
      Key key,
      @Nullable String user,
      RevalidationRequest request,
      DigestPages pages,
      Runnable done) {
    Task task =
        new Task(
            origin,
            new Question(key, RevalidationRequest.class, ""),
            why ->
                VerdictConverter.unverified(
                    request.getId(), key.path(), FindingKind.INTERNAL_ERROR, why),
            pages::close,
            done);
    Work classify =
        () -> {
          if (forwarder.forward(key, pages, new Request(request, user))) {
            task.answer(FORWARDED);
            return;
          }
          TargetSnapshot quickSnapshot = handler.quickSnapshot(key);
          // Wait for the file system's timestamps to move on without occupying a thread.
          task.schedule(
              poolFor(request, quickSnapshot, pages),
              quickSnapshot == null ? Duration.ZERO : quickSnapshot.timeUntilReliable(),
              () -> task.answer(handler.verdict(key, request, pages, quickSnapshot)));
        };
    begin(task, shortChecks, classify);
  }

  private ScheduledExecutorService poolFor(
      RevalidationRequest request, @Nullable TargetSnapshot quickSnapshot, DigestPages pages) {
    if (request.getBackground()) {
      return backgroundChecks;
    }
    return handler.isShort(quickSnapshot, pages) ? shortChecks : longChecks;
  }

  void submit(Object origin, Key key, @Nullable String user, StampRequest request, Runnable done) {
    var question = new Question(key, StampRequest.class, "");
    Task task = new Task(origin, question, why -> new Stamp(request.getId(), null), () -> {}, done);
    Work classify =
        () -> {
          if (forwarder.forward(key, null, new Request(request, user))) {
            task.answer(FORWARDED);
            return;
          }
          TargetSnapshot quickSnapshot = handler.quickSnapshot(key);
          if (quickSnapshot != null && RequestHandler.isComplete(quickSnapshot)) {
            task.answer(new Stamp(request.getId(), quickSnapshot.stamp()));
          } else {
            task.schedule(
                quickSnapshot == null ? stamps : longStamps,
                Duration.ZERO,
                () -> task.answer(handler.stamp(key, request)));
          }
        };
    begin(task, stamps, classify);
  }

  void submit(Object origin, Key key, @Nullable String user, ChunkRequest request, Runnable done) {
    var question = new Question(key, ChunkRequest.class, request.getKey());
    var unknown = new ChunkVerdict(request.getKey(), Outcome.UNVERIFIED, List.of());
    Task task = new Task(origin, question, why -> unknown, () -> {}, done);
    Work check =
        () ->
            task.answer(
                forwarder.forward(key, null, new Request(request, user))
                    ? FORWARDED
                    : handler.chunk(key, request));
    begin(task, chunks, check);
    task.limitTime();
  }

  void submit(Object origin, Key key, @Nullable String user, CensusRequest request, Runnable done) {
    var question = new Question(key, CensusRequest.class, request.getGlob());
    var unknown = new Census(request.getGlob(), null, List.of());
    Task task = new Task(origin, question, why -> unknown, () -> {}, done);
    begin(task, censuses, () -> task.answer(census(key, user, request)));
    task.limitTime();
  }

  void submit(Object origin, Key key, SuspensionRequest request, Runnable done) {
    var question = new Question(key, SuspensionRequest.class, "");
    var unknown = new SuspensionReport(request.getId(), Suspension.UNKNOWN);
    Task task = new Task(origin, question, why -> unknown, () -> {}, done);
    Work check =
        () ->
            task.answer(
                new SuspensionReport(request.getId(), suspensions.of(request.getWriters())));
    begin(task, suspensionChecks, check);
  }

  /** Counts first, since only that tells whether the folder is shared or local to another host. */
  private Object census(Key key, @Nullable String user, CensusRequest request)
      throws InterruptedException, IOException {
    Census census = handler.census(request);
    return census.getCount() == null && forwarder.forward(key, null, new Request(request, user))
        ? FORWARDED
        : census;
  }

  private synchronized void begin(Task task, ScheduledExecutorService pool, Work work) {
    unanswered.incrementAndGet();
    Task older = open.get(task.question);
    if (older != null && older.end()) {
      older.complete();
    }
    open.put(task.question, task);
    task.schedule(pool, Duration.ZERO, work);
  }

  /** How many requests wait, run, or have an answer on its way. */
  public int unanswered() {
    return unanswered.get();
  }

  /** Drops the open requests of one origin without an answer. */
  synchronized void abandon(Object origin) {
    for (Task task : List.copyOf(open.values())) {
      if (task.origin == origin && task.end()) {
        unanswered.decrementAndGet();
      }
    }
  }

  @Override
  public synchronized void close() {
    // An interrupted check must find its task ended, or it would be answered as a failure.
    List.copyOf(open.values()).forEach(Task::end);
    List.of(
            chunks,
            censuses,
            suspensionChecks,
            stamps,
            longStamps,
            shortChecks,
            longChecks,
            backgroundChecks,
            timer)
        .forEach(ExecutorService::shutdownNow);
    unanswered.set(0);
  }

  /** One request, which is open until it is answered, replaced or abandoned. */
  private final class Task {
    private final Object origin;
    private final Question question;
    private final Function<String, Object> fallback;
    private final Runnable cleanUp;
    private final Runnable done;
    private final List<Future<?>> steps = new ArrayList<>();

    Task(
        Object origin,
        Question question,
        Function<String, Object> fallback,
        Runnable cleanUp,
        Runnable done) {
      this.origin = origin;
      this.question = question;
      this.fallback = fallback;
      this.cleanUp = cleanUp;
      this.done = done;
    }

    void schedule(ScheduledExecutorService pool, Duration delay, Work work) {
      synchronized (RequestDispatcher.this) {
        if (open.get(question) == this) {
          steps.add(pool.schedule(() -> runOrFail(work), delay.toNanos(), TimeUnit.NANOSECONDS));
        }
      }
    }

    void limitTime() {
      synchronized (RequestDispatcher.this) {
        if (open.get(question) == this) {
          Runnable giveUp = () -> fail("no answer within " + timeout.toSeconds() + " s");
          steps.add(timer.schedule(giveUp, timeout.toMillis(), TimeUnit.MILLISECONDS));
        }
      }
    }

    private void runOrFail(Work work) {
      try {
        work.run();
      } catch (Exception | Error e) {
        fail("the check failed: " + e);
      }
    }

    private void fail(String why) {
      if (answer(fallback.apply(why))) {
        LOG.warn("Could not examine {}: {}", question.key(), why);
      }
    }

    boolean answer(Object body) {
      synchronized (RequestDispatcher.this) {
        if (open.get(question) != this) {
          return false;
        }
        if (FORWARDED.equals(body)) {
          complete();
        } else {
          answers.send(question.key(), new Envelope(body), this::complete);
        }
        return end();
      }
    }

    /** Returns whether it was open. The caller holds the dispatcher's lock. */
    boolean end() {
      if (!open.remove(question, this)) {
        return false;
      }
      steps.forEach(step -> step.cancel(true));
      cleanUp.run();
      return true;
    }

    void complete() {
      done.run();
      unanswered.decrementAndGet();
    }
  }
}
