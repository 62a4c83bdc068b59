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
import dev.chunkwatch.revalidator.check.FirstLook;
import dev.chunkwatch.revalidator.check.RequestHandler;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.revalidator.queue.OpenRequests.Task;
import dev.chunkwatch.revalidator.rights.UserGuard;
import dev.chunkwatch.revalidator.routing.Forwarder;
import dev.chunkwatch.revalidator.suspension.SuspensionCheck;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.lang.ref.SoftReference;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/**
 * Schedules requests. Chunks, censuses, stamps and checks, short and long, have separate thread
 * pools, so that none waits behind a slower kind.
 */
public final class RequestDispatcher implements RequestTaker, AutoCloseable {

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

  private final RequestHandler handler;
  private final Forwarder forwarder;
  private final Guards guards;
  private final OpenRequests open;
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
    open = new OpenRequests(answers);
    this.forwarder = forwarder;
    this.guards = guards;
    this.timeout = timeout;
    this.shortChecks = DaemonPools.pool("chunkwatch-short-checks", threads);
    this.longChecks = DaemonPools.pool("chunkwatch-long-checks", 2);
  }

  @Override
  public void submit(Object origin, Key key, Request request, DigestPages pages, Runnable done) {
    forwarder.noteRequest();
    Task task = open.begin(origin, key, request, pages, done);
    GuardedRead read = new GuardedRead(task, handler, forwarder, guards);
    Object body = request.getBody();
    if (body instanceof RevalidationRequest check) {
      task.start(shortChecks, () -> read.forwardOr(reader -> check(task, read, reader, check)));
    } else if (body instanceof StampRequest stamp) {
      task.start(stamps, () -> read.forwardOr(reader -> stamp(task, read, reader, stamp)));
    } else if (body instanceof ChunkRequest chunk) {
      task.start(chunks, () -> read.forwardOr(reader -> read.conclude(reader.chunk(key, chunk))));
      task.limitTime(timeout);
    } else if (body instanceof CensusRequest census) {
      task.start(censuses, () -> count(task, read, census));
      task.limitTime(timeout);
    } else if (body instanceof SuspensionRequest node) {
      task.start(
          suspensionChecks,
          () -> task.answer(new SuspensionReport(node.getId(), suspensions.of(node.getWriters()))));
    }
  }

  private void check(
      Task task, GuardedRead read, RequestHandler reader, RevalidationRequest request)
      throws InterruptedException, IOException {
    FirstLook look = reader.firstLook(task.key);
    if (read.passOnIfInDoubt()) {
      return;
    }
    ScheduledExecutorService pool = poolFor(request, look, task.pages);
    // Wait for the file system's timestamps to move on without occupying a thread.
    Duration delay = look == null ? Duration.ZERO : look.snapshot().timeUntilReliable();
    if (pool.equals(shortChecks) && delay.isZero()) {
      read.conclude(reader.verdict(task.key, request, task.pages, look));
      return;
    }
    // Thousands of requests may wait, so their listings give way when memory is short.
    SoftReference<FirstLook> kept = new SoftReference<>(look);
    task.schedule(
        pool,
        delay,
        () -> read.conclude(reader.verdict(task.key, request, task.pages, kept.get())));
  }

  private ScheduledExecutorService poolFor(
      RevalidationRequest request, @Nullable FirstLook look, DigestPages pages) {
    if (request.getBackground()) {
      return backgroundChecks;
    }
    return handler.isShort(look, pages) ? shortChecks : longChecks;
  }

  private void stamp(Task task, GuardedRead read, RequestHandler reader, StampRequest request)
      throws InterruptedException, IOException {
    FirstLook look = reader.firstLook(task.key);
    if (look != null && look.isComplete()) {
      read.conclude(new Stamp(request.getId(), look.snapshot().stamp()));
    } else {
      task.schedule(
          look == null ? stamps : longStamps,
          Duration.ZERO,
          () -> read.conclude(reader.stamp(task.key, request)));
    }
  }

  /** Counts first, since only that tells whether the folder is shared or local to another host. */
  private void count(Task task, GuardedRead read, CensusRequest request)
      throws InterruptedException, IOException {
    Census census = read.reader().census(request);
    if (census.getCount() == null && forwarder.forward(task.key, null, task.request)) {
      task.forwarded();
    } else {
      read.conclude(census);
    }
  }

  /** How many requests wait, run, or have an answer on its way. */
  public int unanswered() {
    return open.unanswered();
  }

  @Override
  public void abandon(Object origin) {
    open.abandon(origin);
  }

  @Override
  public boolean isFull() {
    return unanswered() >= MAX_UNANSWERED;
  }

  @Override
  public void close() {
    // An interrupted check must find its task ended, or it would be answered as a failure.
    open.close();
    List.of(
            chunks,
            censuses,
            suspensionChecks,
            stamps,
            longStamps,
            shortChecks,
            longChecks,
            backgroundChecks)
        .forEach(ExecutorService::shutdownNow);
  }
}
