package dev.chunkwatch.revalidator.queue;

import dev.chunkwatch.avro.Census;
import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.ChunkRequest;
import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Stamp;
import dev.chunkwatch.avro.StampRequest;
import dev.chunkwatch.avro.SuspensionReport;
import dev.chunkwatch.avro.SuspensionRequest;
import dev.chunkwatch.revalidator.access.TargetSnapshot;
import dev.chunkwatch.revalidator.check.RequestHandler;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.revalidator.rights.UserGuard;
import dev.chunkwatch.revalidator.routing.Forwarder;
import dev.chunkwatch.revalidator.suspension.SuspensionCheck;
import dev.chunkwatch.revalidator.verdict.Answers;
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
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Schedules requests. Chunks, censuses, stamps and checks, short and long, have separate thread
 * pools, so that none waits behind a slower kind. A request replaces an unanswered one with the
 * same question, whose reading may have begun before the change that prompted the new one.
 */
public final class RequestDispatcher implements RequestTaker, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(RequestDispatcher.class);

  /** After this long a chunk or a census is answered as unknown, even if its read never returns. */
  static final Duration TIMEOUT = Duration.ofSeconds(30);

  /** Where answers go. */
  public interface AnswerSink {
    void send(Key key, Envelope answer, Runnable whenSent);
  }

  /** Gives the guard for a request's reads, or null if it needs none. */
  public interface Guards {
    Guards NONE = (key, request) -> null;

    @Nullable UserGuard of(Key key, Request request) throws InterruptedException, IOException;
  }

  /** Past this many unanswered requests, the rest wait in Kafka. */
  private static final int MAX_UNANSWERED = 20_000;

  /** Stands for the answer to a request that was forwarded. */
  private static final Object FORWARDED = new Object();

  private final RequestHandler handler;
  private final Forwarder forwarder;
  private final Guards guards;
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

  private interface Reading {
    void run(RequestHandler reader) throws InterruptedException, IOException;
  }

  public RequestDispatcher(
      RequestHandler handler, int threads, AnswerSink answers, Forwarder forwarder, Guards guards) {
    this(handler, threads, answers, forwarder, guards, TIMEOUT);
  }

  RequestDispatcher(
      RequestHandler handler,
      int threads,
      AnswerSink answers,
      Forwarder forwarder,
      Guards guards,
      Duration timeout) {
    this.handler = handler;
    this.answers = answers;
    this.forwarder = forwarder;
    this.guards = guards;
    this.timeout = timeout;
    this.shortChecks = DaemonPools.pool("chunkwatch-short-checks", threads);
    this.longChecks = DaemonPools.pool("chunkwatch-long-checks", 2);
  }

  @Override
  public void submit(Object origin, Key key, Request request, DigestPages pages, Runnable done) {
    Task task = new Task(origin, key, request, pages, done);
    Object body = request.getBody();
    if (body instanceof RevalidationRequest check) {
      begin(task, shortChecks, () -> task.forwardOr(reader -> check(task, reader, check)));
    } else if (body instanceof StampRequest stamp) {
      begin(task, stamps, () -> task.forwardOr(reader -> stamp(task, reader, stamp)));
    } else if (body instanceof ChunkRequest chunk) {
      begin(task, chunks, () -> task.forwardOr(reader -> task.conclude(reader.chunk(key, chunk))));
      task.limitTime();
    } else if (body instanceof CensusRequest census) {
      begin(task, censuses, () -> count(task, census));
      task.limitTime();
    } else if (body instanceof SuspensionRequest node) {
      Work ask =
          () -> task.answer(new SuspensionReport(node.getId(), suspensions.of(node.getWriters())));
      begin(task, suspensionChecks, ask);
    }
  }

  private void check(Task task, RequestHandler reader, RevalidationRequest request)
      throws InterruptedException, IOException {
    TargetSnapshot quickSnapshot = reader.quickSnapshot(task.key);
    if (!task.passOnIfInDoubt()) {
      // Wait for the file system's timestamps to move on without occupying a thread.
      task.schedule(
          poolFor(request, quickSnapshot, task.pages),
          quickSnapshot == null ? Duration.ZERO : quickSnapshot.timeUntilReliable(),
          () -> task.conclude(reader.verdict(task.key, request, task.pages, quickSnapshot)));
    }
  }

  private ScheduledExecutorService poolFor(
      RevalidationRequest request, @Nullable TargetSnapshot quickSnapshot, DigestPages pages) {
    if (request.getBackground()) {
      return backgroundChecks;
    }
    return handler.isShort(quickSnapshot, pages) ? shortChecks : longChecks;
  }

  private void stamp(Task task, RequestHandler reader, StampRequest request)
      throws InterruptedException, IOException {
    TargetSnapshot quickSnapshot = reader.quickSnapshot(task.key);
    if (quickSnapshot != null && RequestHandler.isComplete(quickSnapshot)) {
      task.conclude(new Stamp(request.getId(), quickSnapshot.stamp()));
    } else {
      task.schedule(
          quickSnapshot == null ? stamps : longStamps,
          Duration.ZERO,
          () -> task.conclude(reader.stamp(task.key, request)));
    }
  }

  /** Counts first, since only that tells whether the folder is shared or local to another host. */
  private void count(Task task, CensusRequest request) throws InterruptedException, IOException {
    Census census = task.reader().census(request);
    if (census.getCount() == null && forwarder.forward(task.key, null, task.request)) {
      task.answer(FORWARDED);
    } else {
      task.conclude(census);
    }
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

  @Override
  public boolean isFull() {
    return unanswered() >= MAX_UNANSWERED;
  }

  @Override
  public synchronized void abandon(Object origin) {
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
    private final Key key;
    private final Request request;
    private final DigestPages pages;
    private final Runnable done;
    private final List<Future<?>> steps = new ArrayList<>();
    private volatile @Nullable UserGuard guard;

    Task(Object origin, Key key, Request request, DigestPages pages, Runnable done) {
      this.origin = origin;
      this.question = Question.of(key, request.getBody());
      this.key = key;
      this.request = request;
      this.pages = pages;
      this.done = done;
    }

    /** A handler that reads only what the request's user could. */
    RequestHandler reader() throws InterruptedException, IOException {
      UserGuard rights = guards.of(key, request);
      guard = rights;
      return rights == null ? handler : handler.guardedBy(rights);
    }

    void forwardOr(Reading reading) throws InterruptedException, IOException {
      if (forwarder.forward(key, pages, request)) {
        answer(FORWARDED);
      } else {
        reading.run(reader());
      }
    }

    boolean passOnIfInDoubt() throws InterruptedException, IOException {
      UserGuard rights = guard;
      return rights != null
          && rights.isInDoubt()
          && forwarder.passOn(key, pages, request)
          && answer(FORWARDED);
    }

    /** Answers with what was found, unless a site agent can read more. */
    void conclude(Object found) throws InterruptedException, IOException {
      if (!passOnIfInDoubt()) {
        answer(found);
      }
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
      if (answer(Answers.unknown(key, request.getBody(), FindingKind.INTERNAL_ERROR, why))) {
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
      pages.close();
      return true;
    }

    void complete() {
      done.run();
      unanswered.decrementAndGet();
    }
  }
}
