package dev.chunkwatch.cli.jobs;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.cli.jobs.AlertActions.Hook;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Remembers which {@code --on-alert} commands were started for which alerts, so that none runs
 * twice when alerts are read again. Its file has a line for each: a hash of the command, the alert
 * and its severity.
 */
final class StartedHooks {
  /** A file of twice as many lines is cut to the last of them. */
  private static final int KEPT_LINES = 100_000;

  private final @Nullable Path file;
  private final Set<String> marks = new HashSet<>();

  private StartedHooks(@Nullable Path file) {
    this.file = file;
  }

  static StartedHooks inMemory() {
    return new StartedHooks(null);
  }

  /** Several processes may share the file. Each knows what was in it when it started. */
  static StartedHooks storedIn(Path file) {
    StartedHooks started = new StartedHooks(file);
    try {
      Files.writeString(file, "", CREATE, APPEND);
      List<String> lines = Files.readAllLines(file, ISO_8859_1);
      started.marks.addAll(lines);
      if (lines.size() > 2 * KEPT_LINES) {
        Path draft = Files.createTempFile(file.toAbsolutePath().getParent(), "draft", "");
        Files.write(draft, lines.subList(lines.size() - KEPT_LINES, lines.size()), ISO_8859_1);
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
      }
    } catch (IOException e) {
      throw new Refusal(
          "--on-alert cannot keep its record in "
              + file
              + "; set CHUNKWATCH_DATA to another folder",
          e);
    }
    return started;
  }

  /** Returns false if the command has had this alert already, at this or a higher severity. */
  synchronized boolean claim(Hook hook, Alert alert) {
    return Stream.of(Severity.values())
            .filter(severity -> severity.compareTo(alert.getSeverity()) > 0)
            .noneMatch(severity -> marks.contains(mark(hook, alert, severity)))
        && marks.add(mark(hook, alert, alert.getSeverity()));
  }

  /** Stores a claim as its command starts. One that was still queued is run after a restart. */
  void store(Hook hook, Alert alert) {
    try {
      if (file != null) {
        Files.writeString(file, mark(hook, alert, alert.getSeverity()) + "\n", CREATE, APPEND);
      }
    } catch (IOException e) {
      Terminal.say(
          "cannot add to %s, so a restart will repeat '%s'".formatted(file, hook.command()));
    }
  }

  private static String mark(Hook hook, Alert alert, Severity severity) {
    String text =
        String.join(
            "\0",
            hook.kind(),
            hook.command(),
            alert.getId(),
            alert.getFiredAt().toString(),
            severity.name());
    return UUID.nameUUIDFromBytes(text.getBytes(UTF_8)).toString();
  }
}
