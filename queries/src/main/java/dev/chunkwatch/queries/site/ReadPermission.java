package dev.chunkwatch.queries.site;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.MonotonicClock;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Asks the kernel whether a user can read paths on this host, through a shell that has their
 * effective ids. Its real id stays root's, so the user cannot trace it and forge an answer.
 */
final class ReadPermission implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);
  private static final Duration PAUSE = Duration.ofNanos(200_000);

  private static final String AS_USER =
      """
      group=$(id -g -- "$1") && groups=$(id -G -- "$1" | tr ' ' ,) &&
        exec setpriv --euid="$1" --egid="$group" --groups="$groups" bash -pc "$0"
      """;

  private static final String ANSWER =
      """
      while IFS= read -rd '' path; do
        if [[ -r $path && (! -d $path || -x $path) ]]; then printf y; else printf n; fi
      done
      """;

  private final String user;
  private final String host;
  private @Nullable Process shell;
  private String lastPath = "";
  private boolean lastAnswer;

  ReadPermission(String user, String host) {
    this.user = user;
    this.host = host;
  }

  /** False also if that cannot be found out, as on a mount that hangs. */
  boolean canRead(Key key) {
    if (key.kind() != Key.Kind.TARGET || (key.host() != null && !host.equals(key.host()))) {
      return false;
    } else if (!lastPath.equals(key.path())) {
      lastPath = key.path();
      lastAnswer = lastPath.getBytes(UTF_8).length < 4096 && ask(lastPath);
    }
    return lastAnswer;
  }

  @Override
  public void close() {
    if (shell != null) {
      shell.destroyForcibly();
    }
  }

  private boolean ask(String path) {
    try {
      if (shell == null) {
        shell = start();
      }
      shell.getOutputStream().write((path + '\0').getBytes(UTF_8));
      shell.getOutputStream().flush();
      Instant deadline = MonotonicClock.after(TIMEOUT);
      while (shell.getInputStream().available() == 0) {
        if (!shell.isAlive() || MonotonicClock.hasPassed(deadline)) {
          // This closes the pipes, so that a late answer is not taken for the next path's.
          close();
          return false;
        }
        LockSupport.parkNanos(PAUSE.toNanos());
      }
      return shell.getInputStream().read() == 'y';
    } catch (IOException e) {
      return false;
    }
  }

  private Process start() throws IOException {
    ProcessBuilder command =
        new ProcessBuilder("sh", "-c", AS_USER, ANSWER, user)
            .redirectError(ProcessBuilder.Redirect.DISCARD);
    command.environment().keySet().retainAll(Set.of("PATH"));
    return command.start();
  }
}
