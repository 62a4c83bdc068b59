package dev.chunkwatch.console;

import dev.chunkwatch.queries.access.Viewer;
import io.javalin.http.Context;
import io.javalin.http.TooManyRequestsResponse;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;

/**
 * Keeps one user from taking all of the server's threads: a few of their requests run, some wait,
 * and the rest are refused. The console's own token names no user, and has no limit.
 */
final class RequestLimit {
  static final int MAX_RUNNING = 4;
  static final int MAX_OPEN = 24;

  private static final String PLACE = "place";

  private final Map<String, Line> lines = new HashMap<>();

  /** One user's open requests. */
  private static final class Line {
    final Semaphore running = new Semaphore(MAX_RUNNING, true);
    int open;
  }

  private record Place(String user, Line line) {}

  /** Waits for the request's turn. */
  void enter(Context request) {
    String user = TokenCheck.viewer(request).map(Viewer::user).orElse("");
    if (!user.isEmpty()) {
      Line line = join(user);
      line.running.acquireUninterruptibly();
      request.attribute(PLACE, new Place(user, line));
    }
  }

  /** Gives up the request's turn, if it had one. */
  synchronized void leave(Context request) {
    Optional.<Place>ofNullable(request.attribute(PLACE))
        .ifPresent(
            place -> {
              place.line().running.release();
              if (--place.line().open == 0) {
                lines.remove(place.user());
              }
            });
  }

  private synchronized Line join(String user) {
    Line line = lines.computeIfAbsent(user, unknown -> new Line());
    if (line.open == MAX_OPEN) {
      throw new TooManyRequestsResponse(
          "you have " + MAX_OPEN + " requests open; wait for their answers before you ask more");
    }
    line.open++;
    return line;
  }
}
