package dev.chunkwatch.cli.terminal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.schemas.InvisibleCharacters;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/**
 * An output stream for people, with colour if it is a terminal.
 *
 * @param interactive whether it is a terminal, on which a line can be redrawn
 */
public record Terminal(PrintWriter writer, boolean interactive, boolean coloured) {
  /** What text can look like, by its ANSI code. */
  public enum Style {
    BOLD("1"),
    FAINT("2"),
    RED("1;31"),
    GREEN("32"),
    YELLOW("1;33"),
    BLUE("34");

    private final String code;

    Style(String code) {
      this.code = code;
    }
  }

  public static Terminal standardOutput() {
    return of(FileDescriptor.out, 1);
  }

  public static Terminal standardError() {
    return of(FileDescriptor.err, 2);
  }

  /** Prints one message on standard error, after the program's name. */
  public static void say(String message) {
    standardError().message(message);
  }

  /** For the stream of a process with this environment. */
  public static Terminal of(
      PrintWriter writer, boolean isTerminal, Map<String, String> environment) {
    boolean interactive = isTerminal && !"dumb".equals(environment.get("TERM"));
    return new Terminal(
        writer, interactive, interactive && environment.getOrDefault("NO_COLOR", "").isEmpty());
  }

  /** Prints one message, after the program's name. */
  public void message(String message) {
    line("chunkwatch: " + escape(message));
  }

  /** Shows control characters as escapes, so that a path or a job's name stays text. */
  public static String escape(String text) {
    return InvisibleCharacters.escape(text);
  }

  public String styled(Style style, String text) {
    return coloured ? "\033[" + style.code + "m" + text + "\033[0m" : text;
  }

  public void line(String text) {
    writer.println(text);
    writer.flush();
  }

  private static Terminal of(FileDescriptor stream, int number) {
    var writer = new PrintWriter(new OutputStreamWriter(new FileOutputStream(stream), UTF_8));
    return of(writer, isTerminal(number), System.getenv());
  }

  /** Asks {@code /proc}, since {@code System.console()} cannot tell one stream from another. */
  private static boolean isTerminal(int descriptor) {
    try {
      String device = Files.readSymbolicLink(Path.of("/proc/self/fd/" + descriptor)).toString();
      return device.startsWith("/dev/pts/") || device.startsWith("/dev/tty");
    } catch (IOException e) {
      return false;
    }
  }
}
