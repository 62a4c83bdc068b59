package dev.chunkwatch.revalidator.queue;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.revalidator.verdict.Answers;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sees that each request ends exactly once. A request replaces an unanswered one with the same
 * question, whose reading may have begun before the change that prompted the new one.
 */
final class OpenRequests implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(OpenRequests.class);

  private final RequestDispatcher.AnswerSink answers;
  private final ScheduledExecutorService timer = DaemonPools.timer("chunkwatch-timeout");
  private final Map<Question, Task> open = new HashMap<>();
  private final AtomicInteger unanswered = new AtomicInteger();

  /** A step towards a request's answer. */
  interface Work {
    void run() throws InterruptedException, IOException;
  }

  OpenRequests(RequestDispatcher.AnswerSink answers) {
    this.answers = answers;
  }

  synchronized Task begin(
      Object origin, Key key, Request request, DigestPages pages, Runnable done) {
    Task task = new Task(origin, key, request, pages, done);
    unanswered.incrementAndGet();
    Task older = open.get(task.question);
    if (older != null && older.end()) {
      older.complete();
    }
    open.put(task.question, task);
    return task;
  }

  int unanswered() {
    return unanswered.get();
  }

  synchronized void abandon(Object origin) {
    for (Task task : List.copyOf(open.values())) {
      if (task.origin == origin && task.end()) {
        unanswered.decrementAndGet();
      }
    }
  }

  @Override
  public synchronized void close() {
    List.copyOf(open.values()).forEach(Task::end);
    timer.shutdownNow();
    unanswered.set(0);
  }

  /** One request, which is open until it is answered, replaced or abandoned. */
  final class Task {
    final Key key;
    final Request request;
    final DigestPages pages;
    private final Object origin;
    private final Question question;
    private final Runnable done;
    private final List<Future<?>> steps = new ArrayList<>();

    private Task(Object origin, Key key, Request request, DigestPages pages, Runnable done) {
      this.origin = origin;
      this.question = Question.of(key, request.getBody());
      this.key = key;
      this.request = request;
      this.pages = pages;
      this.done = done;
    }

    void start(ScheduledExecutorService pool, Work work) {
      schedule(pool, Duration.ZERO, work);
    }

    void schedule(ScheduledExecutorService pool, Duration delay, Work work) {
      synchronized (OpenRequests.this) {
        if (open.get(question) == this) {
          steps.add(pool.schedule(() -> runOrFail(work), delay.toNanos(), TimeUnit.NANOSECONDS));
        }
      }
    }

    void limitTime(Duration timeout) {
      synchronized (OpenRequests.this) {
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

    /** Returns whether it was still open. */
    boolean answer(Object body) {
      return finish(() -> answers.send(question.key(), new Envelope(body), this::complete));
    }

    /** Ends it with no answer, since another reader has it now. */
    boolean forwarded() {
      return finish(this::complete);
    }

    private boolean finish(Runnable how) {
      synchronized (OpenRequests.this) {
        if (open.get(question) != this) {
          return false;
        }
        how.run();
        return end();
      }
    }

    /** Returns whether it was open. The caller holds the lock. */
    private boolean end() {
      if (!open.remove(question, this)) {
        return false;
      }
      steps.forEach(step -> step.cancel(true));
      pages.close();
      return true;
    }

    private void complete() {
      done.run();
      unanswered.decrementAndGet();
    }
  }
}
