package dev.chunkwatch.queries.status;

import dev.chunkwatch.journal.JobVariables;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/**
 * Who asks about a job. It decides which job a name means.
 *
 * @param variables the caller's environment, without what it inherited from another job
 */
public record Caller(String user, Map<String, String> variables) {
  /** Somebody who has no job of their own, such as a visitor of the console. */
  static final Caller OUTSIDER = new Caller("", Map.of());

  public Caller {
    variables = JobVariables.own(variables);
  }

  /** The user is spelled as an agent spells a spool's owner, also if the user id has no name. */
  public static Caller ofThisProcess() {
    try {
      return new Caller(Files.getOwner(Path.of("/proc/self")).getName(), System.getenv());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
