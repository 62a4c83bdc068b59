package dev.chunkwatch.revalidator.queue;

import dev.chunkwatch.revalidator.check.RequestHandler;
import dev.chunkwatch.revalidator.rights.UserGuard;
import dev.chunkwatch.revalidator.routing.Forwarder;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Reads for one request with its user's rights, or passes it to a reader that has them. */
final class GuardedRead {
  private final OpenRequests.Task task;
  private final RequestHandler handler;
  private final Forwarder forwarder;
  private final RequestDispatcher.Guards guards;
  private volatile @Nullable UserGuard guard;

  interface Reading {
    void run(RequestHandler reader) throws InterruptedException, IOException;
  }

  GuardedRead(
      OpenRequests.Task task,
      RequestHandler handler,
      Forwarder forwarder,
      RequestDispatcher.Guards guards) {
    this.task = task;
    this.handler = handler;
    this.forwarder = forwarder;
    this.guards = guards;
  }

  /** A handler that reads only what the request's user could. */
  RequestHandler reader() throws InterruptedException, IOException {
    UserGuard rights = guards.of(task.key, task.request);
    guard = rights;
    return rights == null ? handler : handler.guardedBy(rights);
  }

  void forwardOr(Reading reading) throws InterruptedException, IOException {
    if (forwarder.forward(task.key, task.pages, task.request)) {
      task.forwarded();
    } else {
      reading.run(reader());
    }
  }

  boolean passOnIfInDoubt() throws InterruptedException, IOException {
    UserGuard rights = guard;
    return rights != null
        && rights.isInDoubt()
        && forwarder.passOn(task.key, task.pages, task.request)
        && task.forwarded();
  }

  /** Answers with what was found, unless a site agent can read more. */
  void conclude(Object found) throws InterruptedException, IOException {
    if (!passOnIfInDoubt()) {
      task.answer(found);
    }
  }
}
