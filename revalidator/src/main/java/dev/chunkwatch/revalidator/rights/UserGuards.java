package dev.chunkwatch.revalidator.rights;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Makes the guard for each request, and remembers users' ids for a while. */
public final class UserGuards {
  private static final Duration REMEMBER = Duration.ofMinutes(1);

  private final String ownUser;
  private final Map<String, Known> known = new ConcurrentHashMap<>();

  private record Known(@Nullable UnixUser user, long at) {}

  public UserGuards(String ownUser) {
    this.ownUser = ownUser;
  }

  /** Whether this user could have fewer rights than this process. */
  public boolean isNeededFor(@Nullable String user) {
    return user != null && !user.equals(ownUser) && !user.equals("root");
  }

  public UserGuard of(String user) throws InterruptedException {
    long now = System.nanoTime();
    Known ids = known.get(user);
    if (ids == null || now - ids.at() > REMEMBER.toNanos()) {
      known.values().removeIf(old -> now - old.at() > REMEMBER.toNanos());
      ids =
          new Known(
              UnixUser.named(user).filter(found -> !found.groups().isEmpty()).orElse(null), now);
      known.put(user, ids);
    }
    return new UserGuard(ids.user());
  }
}
