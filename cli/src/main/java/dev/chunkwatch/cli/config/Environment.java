package dev.chunkwatch.cli.config;

import dev.chunkwatch.journal.ProcessStat;
import dev.chunkwatch.journal.Spool;
import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * Finds Chunkwatch's folders and files from the environment variables, and starts its background
 * commands.
 */
public final class Environment {
  private Environment() {}

  /** A variable that is set and not empty. */
  public static Optional<String> variable(String name) {
    return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isEmpty());
  }

  /** The Kafka client file of an existing cluster. */
  public static Optional<Path> clusterFile() {
    return variable("CHUNKWATCH_KAFKA_CONFIG").map(Path::of);
  }

  /** The embedded stack's folder: one per host, since home folders are often shared. */
  public static Path dataFolder() throws IOException {
    Optional<String> named = variable("CHUNKWATCH_DATA");
    if (named.isPresent()) {
      return Path.of(named.get()).toAbsolutePath();
    }
    String home = variable("HOME").orElse(System.getProperty("user.home"));
    String state =
        variable("XDG_STATE_HOME")
            .filter(path -> path.startsWith("/"))
            .orElse(home + "/.local/state");
    return Path.of(state, "chunkwatch", ProcessStat.hostName());
  }

  public static Spool spool() throws IOException {
    return Spool.locate(System.getenv());
  }

  /**
   * The folder of the site's agent, if one ships this node's journals. The launcher finds the
   * default.
   */
  public static Optional<Path> site() {
    return Spool.site(System.getenv());
  }

  /** Whether commands use the embedded stack, having neither a client file nor a site's agent. */
  public static boolean isEmbedded() {
    return clusterFile().isEmpty() && site().isEmpty();
  }

  /** The folder with bin, lib and libexec. */
  public static Path installation() {
    return Path.of(System.getProperty("chunkwatch.home"));
  }

  /** The script that runs any command of this installation. */
  public static String launcher() {
    return installation().resolve("bin/chunkwatch").toString();
  }

  /** Starts an agent that leaves once it is idle. */
  public static void startAgent(Spool spool) throws IOException {
    ProcessBuilder agent = detached(spool.agentLog(), "agent", "--on-demand");
    agent.environment().put("CHUNKWATCH_SPOOL", spool.folder().toString());
    agent.start();
  }

  /**
   * Starts one of our commands so that it outlives this process and its terminal, and inherits
   * neither a job's folder nor its capture.
   */
  public static Process startDetached(Path log, String... arguments) throws IOException {
    return detached(log, arguments).start();
  }

  private static ProcessBuilder detached(Path log, String... arguments) {
    ProcessBuilder command =
        new ProcessBuilder("setsid", launcher())
            .directory(new File("/"))
            .redirectInput(new File("/dev/null"))
            .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
            .redirectErrorStream(true);
    command.command().addAll(List.of(arguments));
    command
        .environment()
        .keySet()
        .removeAll(List.of("LD_PRELOAD", "CHUNKWATCH_RUN", "CHUNKWATCH_JOB"));
    command.environment().put("CHUNKWATCH_HARMLESS", "setsid");
    return command;
  }
}
