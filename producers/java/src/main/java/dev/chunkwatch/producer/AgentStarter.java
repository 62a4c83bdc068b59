package dev.chunkwatch.producer;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import dev.chunkwatch.journal.Spool;
import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Starts an agent when a spool has none, with growing pauses while agents keep failing. */
final class AgentStarter {
  private static final Duration FIRST_PAUSE = Duration.ofSeconds(10);
  private static final Duration MAX_PAUSE = Duration.ofMinutes(10);

  /** A session of its own shields the agent from the signals that end the job. */
  private static final String DETACH =
      "if command -v setsid >/dev/null; then setsid \"$@\" & else nohup \"$@\" & fi";

  private static final List<String> JOB_ONLY_VARIABLES =
      List.of(
          "LD_PRELOAD",
          "CHUNKWATCH_RUN",
          "CHUNKWATCH_JOB",
          "JAVA_TOOL_OPTIONS",
          "JDK_JAVA_OPTIONS",
          "_JAVA_OPTIONS");
  private static final List<String> PATH_VARIABLES =
      List.of("CHUNKWATCH_KAFKA_CONFIG", "CHUNKWATCH_DATA", "CHUNKWATCH_CONFIG");

  private final Spool spool;
  private final Map<String, String> environment;
  private Duration pause = FIRST_PAUSE;
  private long notBefore = System.nanoTime();

  AgentStarter(Spool spool, Map<String, String> environment) {
    this.spool = spool;
    this.environment = SiteFolder.withDefault(environment, SiteFolder.DEFAULT);
  }

  /** The spool that {@code run} would use here. */
  static Spool chooseSpool(Map<String, String> environment) throws IOException {
    Map<String, String> variables = SiteFolder.withDefault(environment, SiteFolder.DEFAULT);
    Spool named = Spool.locate(variables);
    if (!Files.exists(named.folder())) {
      Spool.site(variables).ifPresent(SiteFolder::requestSpool);
    }
    if (isServedByOthers(named, variables)) {
      return named;
    }
    Spool part = named.partFor(environment);
    // An agent that serves the whole spool began outside any allocation, and outlives this one.
    return part.isPart() && isRunning(named.whole()) ? named.whole() : part;
  }

  private static boolean isServedByOthers(Spool spool, Map<String, String> environment) {
    return Spool.site(environment).isPresent() || spool.isRecorded();
  }

  /** Starts an agent if one is needed, and returns whether it did. */
  boolean ensure() throws IOException, InterruptedException {
    if (isServedByOthers(spool, environment)) {
      return false;
    }
    // Do not check during the pause: checking holds the lock for a moment, which would make a
    // starting agent fail.
    if (System.nanoTime() - notBefore < 0) {
      return false;
    }
    if (isRunning(spool)) {
      pause = FIRST_PAUSE;
      return false;
    }
    notBefore = System.nanoTime() + pause.toNanos();
    pause = pause.compareTo(MAX_PAUSE) < 0 ? pause.multipliedBy(2) : pause;
    Optional<Path> launcher = findLauncher();
    if (launcher.isEmpty()) {
      String advice = "cannot start an agent: put chunkwatch on the PATH or set CHUNKWATCH_HOME\n";
      Files.writeString(spool.agentLog(), advice, CREATE, APPEND);
      return false;
    }
    return detached(launcher.get()).start().waitFor() == 0;
  }

  private static boolean isRunning(Spool spool) throws IOException {
    // Opening a pipe would block until its other end is opened.
    if (!Files.isRegularFile(spool.agentLock())) {
      return false;
    }
    try (FileChannel lock = FileChannel.open(spool.agentLock())) {
      return lock.tryLock(0, Long.MAX_VALUE, true) == null;
    } catch (NoSuchFileException e) {
      return false;
    }
  }

  private Optional<Path> findLauncher() {
    Stream<String> homes =
        Stream.of(
            System.getProperty("CHUNKWATCH_HOME", ""),
            System.getProperty("chunkwatch.home", ""),
            environment.getOrDefault("CHUNKWATCH_HOME", ""));
    return Stream.concat(
            homes.filter(home -> !home.isEmpty()).map(home -> Path.of(home, "bin")),
            Stream.of(environment.getOrDefault("PATH", "").split(":"))
                .map(Path::of)
                .filter(Path::isAbsolute))
        .map(folder -> folder.resolve("chunkwatch").toAbsolutePath())
        .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
        .findFirst();
  }

  private ProcessBuilder detached(Path launcher) {
    ProcessBuilder builder =
        new ProcessBuilder(
                "/bin/sh", "-c", DETACH, "sh", launcher.toString(), "agent", "--on-demand")
            .directory(new File("/"))
            .redirectInput(new File("/dev/null"))
            .redirectOutput(ProcessBuilder.Redirect.appendTo(spool.agentLog().toFile()))
            .redirectErrorStream(true);
    Map<String, String> variables = builder.environment();
    JOB_ONLY_VARIABLES.forEach(variables::remove);
    // Without this, the shell's running without LD_PRELOAD would be reported as a gap in capture.
    variables.put("CHUNKWATCH_HARMLESS", "sh");
    for (String name : PATH_VARIABLES) {
      variables.computeIfPresent(
          name, (same, path) -> path.isEmpty() ? path : new File(path).getAbsolutePath());
    }
    variables.put("CHUNKWATCH_SPOOL", spool.folder().toString());
    variables.putIfAbsent("JAVA_HOME", System.getProperty("java.home"));
    return builder;
  }
}
