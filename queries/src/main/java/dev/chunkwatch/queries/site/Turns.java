package dev.chunkwatch.queries.site;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Semaphore;

/**
 * Shares the agent among its callers. Each user has a few connections and fewer turns at work, so
 * one user's questions wait behind each other, and not in front of anybody else's.
 */
final class Turns {
  static final int MAX_CONNECTIONS_PER_USER = 16;
  static final int MAX_TURNS_PER_USER = 2;
  private static final int MAX_CONNECTIONS = 1024;

  /** Each may have up to three Kafka clients. */
  private static final int MAX_TURNS = 16;

  /** A larger question needs one of a few permits, which bounds the memory that all take. */
  private static final int SMALL_BYTES = 256 << 10;

  private static final int MAX_LARGE_QUESTIONS = 4;

  private final Map<String, User> users = new HashMap<>();
  private final Semaphore turns = new Semaphore(MAX_TURNS, true);
  private final Semaphore large = new Semaphore(MAX_LARGE_QUESTIONS, true);
  private int connections;

  private static final class User {
    final Semaphore turns = new Semaphore(MAX_TURNS_PER_USER, true);
    int connections;
  }

  /** Empty if this user, or all together, have too many connections. */
  synchronized Optional<Place> admit(String name) {
    if (connections >= MAX_CONNECTIONS) {
      return Optional.empty();
    }
    User user = users.computeIfAbsent(name, unknown -> new User());
    if (user.connections >= MAX_CONNECTIONS_PER_USER) {
      return Optional.empty();
    }
    user.connections++;
    connections++;
    return Optional.of(new Place(name, user));
  }

  private synchronized void leave(String name, User user) {
    connections--;
    if (--user.connections == 0) {
      users.remove(name);
    }
  }

  /** One connection's place. Closing it gives back all that it has waited for. */
  final class Place implements AutoCloseable {
    private final String name;
    private final User user;
    private final List<Semaphore> held = new ArrayList<>();

    private Place(String name, User user) {
      this.name = name;
      this.user = user;
    }

    /** Waits until a question of this size may be read. */
    void awaitRoom(int bytes) throws InterruptedException {
      take(user.turns);
      if (bytes > SMALL_BYTES) {
        take(large);
      }
    }

    /** Waits until the question that was read may be worked on. */
    void awaitTurn() throws InterruptedException {
      take(turns);
    }

    @Override
    public void close() {
      held.forEach(Semaphore::release);
      leave(name, user);
    }

    private void take(Semaphore permits) throws InterruptedException {
      permits.acquire();
      held.add(permits);
    }
  }
}
