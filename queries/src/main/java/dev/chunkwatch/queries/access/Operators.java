package dev.chunkwatch.queries.access;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.schemas.Setting;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Tells operators from other users: they are root, and the members of one Unix group. */
public final class Operators {
  public static final Setting<String> GROUP =
      new Setting<>("operators.group", "chunkwatch-operators", String::strip);

  private static final Duration REMEMBERED = Duration.ofMinutes(1);
  private static final Duration LOOKUP_TIMEOUT = Duration.ofSeconds(5);

  private record Known(boolean member, long askedAtNanos) {}

  private final String group;
  private final Map<String, Known> known = new ConcurrentHashMap<>();

  public Operators(String group) {
    this.group = group;
  }

  /** A user whose groups cannot be found is no operator. */
  public Viewer viewer(String user) throws InterruptedException {
    Known last = known.get(user);
    if (last == null || System.nanoTime() - last.askedAtNanos() > REMEMBERED.toNanos()) {
      last = new Known(user.equals("root") || isMember(user), System.nanoTime());
      known.put(user, last);
    }
    return new Viewer(user, last.member());
  }

  /** Java cannot list a user's groups, and {@code id} also knows those of a directory service. */
  private boolean isMember(String user) throws InterruptedException {
    try {
      Process id =
          new ProcessBuilder("id", "--groups", "--name", "--zero", "--", user)
              .redirectError(Redirect.DISCARD)
              .start();
      try (var names = id.getInputStream()) {
        return id.waitFor(LOOKUP_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
            && !group.isEmpty()
            && List.of(new String(names.readAllBytes(), UTF_8).split("\0", -1)).contains(group);
      } finally {
        id.destroyForcibly();
      }
    } catch (IOException e) {
      return false;
    }
  }
}
