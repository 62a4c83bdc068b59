package dev.chunkwatch.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A Chunkwatch server that has printed its "ready" line. */
final class ServerProcess implements AutoCloseable {
  private final Process process;
  private final URI metrics;

  ServerProcess(ProcessBuilder command) throws IOException {
    process = command.start();
    String ready = String.valueOf(process.inputReader().readLine());
    Matcher link = Pattern.compile("^ready.*(http://[^/ ]+)").matcher(ready);
    Measurements.require(link.find(), command.command() + " did not start");
    metrics = URI.create(link.group(1) + "/metrics");
  }

  boolean isAlive() {
    return process.isAlive();
  }

  double cpuSeconds() {
    return process.info().totalCpuDuration().orElseThrow().toMillis() / 1000.0;
  }

  long maxResidentMegabytes() throws IOException {
    try (Stream<String> lines = Files.lines(Path.of("/proc/" + process.pid() + "/status"))) {
      String peak = lines.filter(line -> line.startsWith("VmHWM")).findFirst().orElseThrow();
      return Long.parseLong(peak.replaceAll("\\D", "")) * 1024 / 1_000_000;
    }
  }

  /** The sum over the metric's labels. */
  long metric(String name) throws IOException {
    try (InputStream page = metrics.toURL().openStream()) {
      return (long)
          new String(page.readAllBytes(), UTF_8)
              .lines()
              .filter(line -> line.matches("chunkwatch_" + name + "[ {].*"))
              .mapToDouble(line -> Double.parseDouble(line.substring(line.lastIndexOf(' '))))
              .sum();
    }
  }

  @Override
  public void close() {
    process.destroy();
    process.onExit().join();
  }
}
