package dev.chunkwatch.revalidator.site;

import dev.chunkwatch.revalidator.rights.UnixUser;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;

/** Starts programs with one user's ids, and with nothing else of this process. */
final class UserProcesses implements Child.Starter {
  /** The id of nobody, and the group of a user who has none here. */
  private static final int NOBODY = 65534;

  private static final Duration OPEN_TIMEOUT = Duration.ofSeconds(20);

  private final List<String> child;

  /** Each user's ids when their last child started. */
  private final Map<String, UnixUser> users = new ConcurrentHashMap<>();

  UserProcesses(List<String> child) {
    this.child = child;
  }

  @Override
  public Process start(String name) throws IOException, InterruptedException {
    UnixUser user =
        UnixUser.named(name).orElseThrow(() -> new IOException("the user is unknown there"));
    if (user.uid() == 0) {
      throw new IOException("nothing is read as root");
    }
    users.put(name, user);
    return start(user, user.uid(), child);
  }

  /** With a real id that is not the user's, this process is one that they cannot trace. */
  @Override
  public boolean isOpenTo(String name, String path) throws IOException, InterruptedException {
    UnixUser user = Objects.requireNonNull(users.get(name));
    var open = List.of("dd", "if=" + path, "iflag=nonblock,noctty", "count=0", "status=none");
    Process probe = start(user, user.uid() == NOBODY ? NOBODY - 1 : NOBODY, open);
    try {
      if (!probe.waitFor(OPEN_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
        return false;
      }
      String error = new String(probe.getErrorStream().readAllBytes(), StandardCharsets.UTF_8);
      return probe.exitValue() == 0 || error.endsWith(": No such file or directory\n");
    } finally {
      probe.destroyForcibly();
    }
  }

  /** Java closes all other descriptors, and leaving root clears the capabilities. */
  private static Process start(UnixUser user, int realId, List<String> program) throws IOException {
    List<String> groups =
        (user.groups().isEmpty() ? List.of(NOBODY) : user.groups())
            .stream().map(Integer::toUnsignedString).toList();
    // In a session of its own, it has no way to the agent's terminal.
    List<String> words =
        new ArrayList<>(List.of("setsid", "nice", "-n", "10", "setpriv", "--no-new-privs"));
    words.add("--ruid=" + Integer.toUnsignedString(realId));
    words.add("--euid=" + Integer.toUnsignedString(user.uid()));
    words.add("--regid=" + groups.get(0));
    words.add("--groups=" + String.join(",", groups));
    words.addAll(program);
    ProcessBuilder builder = new ProcessBuilder(words).directory(new java.io.File("/"));
    builder.environment().clear();
    builder.environment().put("PATH", "/usr/bin:/bin:/usr/sbin:/sbin");
    builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
    return builder.start();
  }
}
