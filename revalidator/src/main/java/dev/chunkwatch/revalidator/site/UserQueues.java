package dev.chunkwatch.revalidator.site;

import dev.chunkwatch.avro.Envelope;
import dev.chunkwatch.avro.PassedOn;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.avro.SuspensionRequest;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.revalidator.queue.DaemonPools;
import dev.chunkwatch.revalidator.queue.Question;
import dev.chunkwatch.revalidator.queue.RequestDispatcher;
import dev.chunkwatch.revalidator.queue.RequestTaker;
import dev.chunkwatch.revalidator.routing.RequestForwarder;
import dev.chunkwatch.revalidator.verdict.Answers;
import dev.chunkwatch.revalidator.verdict.VerdictConverter;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Verdicts;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Gives each user's requests to one child of that user's. Users take turns at a few places. A child
 * that is still at work after its turn goes on, but leaves its place to the next user, so one that
 * hangs holds up nobody.
 */
final class UserQueues implements RequestTaker, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(UserQueues.class);

  private static final int PLACES = 2;
  private static final int MAX_ATTEMPTS = 2;
  private static final int MAX_PER_USER = 20_000;
  private static final int MAX_IN_HAND = 10 * MAX_PER_USER;
  private static final Duration TICK = Duration.ofMillis(200);

  /** The monitor hears again of each request within a third of its time-out. */
  private static final Duration ANNOUNCE_EVERY = RequestForwarder.AGENT_TIMEOUT.dividedBy(3);

  private final String host;
  private final Child.Starter starter;
  private final RequestDispatcher.AnswerSink answers;
  private final Times times;
  private final ScheduledExecutorService timer = DaemonPools.timer("chunkwatch-children");

  /** In the order of their turns. */
  private final Map<String, UserQueue> users = new LinkedHashMap<>();

  /**
   * The limits on a child's time.
   *
   * @param turn how long it keeps others waiting at most
   * @param silence how long it may give no sign of life
   * @param idle how long it stays for further requests
   */
  record Times(Duration turn, Duration silence, Duration idle) {
    static final Times DEFAULT =
        new Times(Duration.ofSeconds(5), Duration.ofSeconds(30), Duration.ofSeconds(5));
  }

  private static final class UserQueue {
    final Map<Question, Assignment> open = new LinkedHashMap<>();
    @Nullable Child child;
    long busyAt = System.nanoTime();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A round throws nothing.
  UserQueues(
      String host, Child.Starter starter, RequestDispatcher.AnswerSink answers, Times times) {
    this.host = host;
    this.starter = starter;
    this.answers = answers;
    this.times = times;
    timer.scheduleWithFixedDelay(this::supervise, 0, TICK.toMillis(), TimeUnit.MILLISECONDS);
  }

  @Override
  public synchronized void submit(
      Object origin, Key key, Request request, DigestPages pages, Runnable done) {
    if (request.getUser() == null || request.getBody() instanceof SuspensionRequest) {
      pages.close();
      done.run();
      return;
    }
    Assignment next = new Assignment(origin, key, request, pages, done);
    UserQueue queue = users.computeIfAbsent(request.getUser(), user -> new UserQueue());
    Assignment older = queue.open.remove(next.question());
    if (older != null) {
      older.pages.close();
      older.done.run();
    }
    if (queue.open.size() >= MAX_PER_USER) {
      fail(next, "too many of that user's requests are waiting");
      return;
    }
    queue.open.put(next.question(), next);
    if (queue.child != null) {
      give(next, queue.child);
    }
  }

  @Override
  public synchronized void abandon(Object origin) {
    for (UserQueue queue : users.values()) {
      for (Assignment open : List.copyOf(queue.open.values())) {
        if (open.origin == origin) {
          queue.open.remove(open.question());
          open.pages.close();
        }
      }
    }
  }

  @Override
  public synchronized boolean isFull() {
    return users.values().stream().mapToInt(queue -> queue.open.size()).sum() >= MAX_IN_HAND;
  }

  /** Ends the children. What they had is not committed, so the next agent reads it again. */
  @Override
  public synchronized void close() {
    timer.shutdownNow();
    users
        .values()
        .forEach(queue -> Stream.ofNullable(queue.child).forEach(child -> child.end("closed")));
    users.clear();
  }

  private synchronized void supervise() {
    Map.copyOf(users).forEach(this::review);
    long taken = users.values().stream().filter(this::holdsPlace).count();
    for (Map.Entry<String, UserQueue> user : users.entrySet()) {
      UserQueue queue = user.getValue();
      if (queue.child == null && taken++ < PLACES) {
        Child child =
            new Child(
                starter,
                user.getKey(),
                (key, answer) -> receive(queue, key, confirmed(user.getKey(), key, answer)));
        queue.child = child;
        queue.open.values().forEach(open -> give(open, child));
      }
      queue.open.values().forEach(this::announceIfDue);
    }
  }

  private boolean holdsPlace(UserQueue queue) {
    return queue.child != null
        && !queue.open.isEmpty()
        && queue.child.age().compareTo(times.turn()) < 0;
  }

  /** Ends a child that is idle or silent. A user with requests left then queues again. */
  private void review(String user, UserQueue queue) {
    Child child = queue.child;
    if (child == null) {
      if (queue.open.isEmpty()) {
        users.remove(user);
      }
      return;
    }
    boolean silent = child.silence().compareTo(times.silence()) > 0;
    if (silent) {
      child.end("its reader was stopped, or hangs");
    } else if (!queue.open.isEmpty()) {
      queue.busyAt = System.nanoTime();
    } else if (System.nanoTime() - queue.busyAt > times.idle().toNanos()) {
      child.end("idle");
    }
    String ending = child.ending();
    if (ending != null) {
      queue.child = null;
      users.remove(user);
      giveUpOrRetry(user, queue, ending, silent);
    }
  }

  /** A child may have been killed by chance, as by a scheduler that clears a node of a user. */
  private void giveUpOrRetry(String user, UserQueue queue, String why, boolean hung) {
    List<Assignment> lost =
        queue.open.values().stream().filter(open -> hung || open.attempts >= MAX_ATTEMPTS).toList();
    for (Assignment open : lost) {
      queue.open.remove(open.question());
      fail(open, why);
    }
    if (!lost.isEmpty()) {
      LOG.warn("cannot read as {}: {}", user, why);
    }
    if (!queue.open.isEmpty()) {
      users.put(user, queue);
    }
  }

  private static void give(Assignment assignment, Child child) {
    assignment.attempts++;
    child.give(assignment);
  }

  /** A user could make their child say anything, such as that another's closed file is sound. */
  private Object confirmed(String user, Key key, Object answer) {
    if (!(answer instanceof Verdict verdict)) {
      return answer;
    } else if (Verdicts.isRefusal(verdict)) {
      return isWhollyDenied(verdict) ? denied(user, verdict) : verdict;
    }
    try {
      if (starter.isOpenTo(user, key.path())) {
        return answer;
      }
    } catch (IOException e) {
      LOG.warn("cannot tell what {} may read: {}", user, e.getMessage());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    return denied(user, verdict);
  }

  private static boolean isWhollyDenied(Verdict verdict) {
    return verdict.getArrays() == 0
        && verdict.getFindings().stream()
            .allMatch(found -> found.getDetail().contains("permission denied"));
  }

  private static Verdict denied(String user, Verdict verdict) {
    String why = Verdicts.denial(user, verdict.getPath());
    Verdict denied =
        VerdictConverter.unverified(
            verdict.getRequest(), verdict.getPath(), FindingKind.UNREADABLE, why);
    // It ends in a command, so no full stop follows.
    denied.setExplanation("It was not checked: " + why);
    return denied;
  }

  /** Takes only the answer to one of that user's open requests. */
  private synchronized void receive(UserQueue queue, Key key, Object answer) {
    Assignment open = queue.open.get(Assignment.questionOf(key, answer));
    if (open != null && open.isAnsweredBy(answer) && !timer.isShutdown()) {
      queue.open.remove(open.question());
      if (answer instanceof Verdict verdict) {
        verdict.setCheckedAt(Instant.now());
      }
      answer(open, answer);
    }
  }

  private void announceIfDue(Assignment open) {
    long now = System.nanoTime();
    if (open.announcedAt == null || now - open.announcedAt > ANNOUNCE_EVERY.toNanos()) {
      open.announcedAt = now;
      int seconds = (int) RequestForwarder.AGENT_TIMEOUT.toSeconds();
      var notice =
          new PassedOn(seconds, Answers.agentSilent(open.key, open.request.getBody(), host));
      answers.send(open.key, new Envelope(notice), () -> {});
    }
  }

  private void fail(Assignment open, String why) {
    String reason = "the site agent of %s cannot read it as its user: %s".formatted(host, why);
    answer(open, Answers.unknown(open.key, open.request.getBody(), FindingKind.UNREADABLE, reason));
  }

  private void answer(Assignment open, Object answer) {
    open.pages.close();
    answers.send(open.key, new Envelope(answer), open.done);
  }
}
