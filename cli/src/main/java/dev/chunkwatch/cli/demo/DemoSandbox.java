package dev.chunkwatch.cli.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.agent.Agent;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.stack.DataFolder;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.MonotonicClock;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A temporary folder and the processes that work in it. Closing it removes both. */
final class DemoSandbox implements AutoCloseable {
  private static final Duration TIMEOUT = Duration.ofMinutes(2);
  private static final String LAUNCHER = Environment.launcher();
  private static final String READER = "-reader";

  private final Path folder = makeFolder();
  private final DataFolder data = new DataFolder(folder.resolve("data"));
  private final Spool spool = new Spool(folder.resolve("spool"));
  private final Deque<Process> processes = new ArrayDeque<>();
  private boolean closed;

  private interface Condition {
    boolean holds() throws IOException;
  }

  DemoSandbox() throws IOException {}

  private static Path makeFolder() throws IOException {
    String temporary = Environment.variable("TMPDIR").orElse(System.getProperty("java.io.tmpdir"));
    return Files.createTempDirectory(Path.of(temporary), "chunkwatch-demo-").toRealPath();
  }

  Path file(String name) {
    return folder.resolve(name);
  }

  /** Starts a stack and an agent, and returns once both are ready. */
  KafkaCluster open() throws IOException, InterruptedException {
    ProcessBuilder up = command("stack", LAUNCHER, "up", "--set", "revalidate.after=1s");
    up.environment().remove("CHUNKWATCH_KAFKA_CONFIG");
    Process stack = start(up);
    await(stack, "stack", () -> log("stack").lines().anyMatch(line -> line.startsWith("ready")));
    Process agent = start(command("agent", LAUNCHER, "agent"));
    await(agent, "agent", () -> Agent.of(spool).isPresent());
    return data.cluster();
  }

  /** The first Python on the PATH that can import h5py. */
  Optional<Path> findPython() throws IOException, InterruptedException {
    for (String place : Environment.variable("PATH").orElse("").split(":", -1)) {
      for (String name : List.of("python3", "python")) {
        Path python = Path.of(place, name).toAbsolutePath();
        if (Files.isExecutable(python)) {
          Process trial = start(command("python", python.toString(), "-c", "import h5py"));
          if (trial.waitFor(20, TimeUnit.SECONDS) && trial.exitValue() == 0) {
            return Optional.of(python);
          }
        }
      }
    }
    return Optional.empty();
  }

  /** Starts one of the {@link DemoWriters}, and returns once it has paused for its fault. */
  Process writer(String job, DemoWriters.Task task, String target)
      throws IOException, InterruptedException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classes = System.getProperty("java.class.path");
    String name = job + "-" + task;
    ProcessBuilder command =
        command(name, java, "-cp", classes, DemoWriters.class.getName(), task.name(), target);
    command.environment().put("CHUNKWATCH_JOB", job);
    Process writer = start(command);
    await(writer, name, () -> log(name).lines().anyMatch(DemoWriters.PAUSED::equals));
    return writer;
  }

  /** Lets a paused writer continue, and waits for it to end. */
  void finish(Process writer) throws IOException, InterruptedException {
    writer.getOutputStream().close();
    if (writer.waitFor() != 0) {
      throw new Refusal("one of the demo's writers failed with status " + writer.exitValue());
    }
  }

  /** Starts {@code chunkwatch run} with these flags and this program. */
  Process run(String job, String... arguments) throws IOException {
    ProcessBuilder command = command(job, LAUNCHER, "run", "--job", job);
    command.command().addAll(List.of(arguments));
    return start(command);
  }

  /** Runs an unwatched program that reads a job's output and prints one line about it. */
  void readBack(String job, String... program) throws IOException, InterruptedException {
    if (start(command(job + READER, program)).waitFor() != 0) {
      throw new Refusal("the demo could not read its restored file: " + readersLine(job));
    }
  }

  /** The last line that {@link #readBack} printed. */
  String readersLine(String job) throws IOException {
    String output = log(job + READER).strip();
    return output.substring(output.lastIndexOf('\n') + 1);
  }

  private ProcessBuilder command(String name, String... words) {
    // With setsid, Ctrl-C reaches only the demo, which ends the others in an order that restarts
    // none.
    ProcessBuilder command =
        new ProcessBuilder("setsid")
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(Redirect.appendTo(file(name + ".log").toFile()));
    command.command().addAll(List.of(words));
    Map<String, String> variables = command.environment();
    variables.keySet().removeIf(key -> key.startsWith("CHUNKWATCH_") || key.equals("LD_PRELOAD"));
    variables.keySet().removeAll(Spool.VARIABLES);
    variables.put("CHUNKWATCH_DATA", data.path().toString());
    variables.put("CHUNKWATCH_SPOOL", spool.folder().toString());
    // With this set, no command starts a background stack if it cannot reach the demo's.
    variables.put("CHUNKWATCH_KAFKA_CONFIG", data.clientFile().toString());
    // A killed JVM leaves its unpacked native libraries in the temporary folder.
    variables.put(
        "JDK_JAVA_OPTIONS",
        "-XX:TieredStopAtLevel=1 -XX:-UsePerfData \"-Djava.io.tmpdir=%s\"".formatted(folder));
    return command;
  }

  private synchronized Process start(ProcessBuilder command) throws IOException {
    if (closed) {
      throw new IOException("the demo is over");
    }
    processes.push(command.start());
    return processes.getFirst();
  }

  private void await(Process process, String name, Condition ready)
      throws IOException, InterruptedException {
    Instant limit = MonotonicClock.after(TIMEOUT);
    while (!ready.holds()) {
      if (process.waitFor(25, TimeUnit.MILLISECONDS) || MonotonicClock.hasPassed(limit)) {
        String output = log(name).strip();
        throw new Refusal(
            "the demo's %s did not start: %s"
                .formatted(name, output.substring(output.lastIndexOf('\n') + 1)));
      }
    }
  }

  private String log(String name) throws IOException {
    return new String(Files.readAllBytes(file(name + ".log")), UTF_8);
  }

  synchronized boolean isClosed() {
    return closed;
  }

  /** Kills the newest process first, since a writer that outlived the agent would start another. */
  @Override
  public synchronized void close() throws IOException {
    if (closed) {
      return;
    }
    closed = true;
    for (Process process : processes) {
      List<ProcessHandle> children = process.descendants().toList();
      process.destroyForcibly();
      children.forEach(ProcessHandle::destroyForcibly);
      process.onExit().join();
    }
    Agent.of(spool).ifPresent(ProcessHandle::destroyForcibly);
    try (Stream<Path> files = Files.walk(folder)) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.deleteIfExists(file);
      }
    }
  }
}
