package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.cli.stack.DataFolder;
import dev.chunkwatch.schemas.AlertKind;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;
import picocli.CommandLine.TypeConversionException;

/** The flags that say what to do with alerts as they fire. */
public final class AlertActions {
  private static final String ANY = "any";

  @Option(
      names = "--alert-log",
      paramLabel = "FILE",
      description = "Append a line of JSON when an alert fires, grows more severe or resolves.")
  private @Nullable Path log;

  @Option(
      names = "--on-alert",
      paramLabel = "KIND=COMMAND",
      converter = HookOption.class,
      description =
          "Run COMMAND in a shell, with such an alert as JSON on its standard input. The kind"
              + " 'any' stands for all above info. Repeatable.")
  private List<Hook> hooks = new ArrayList<>();

  record Hook(String kind, String command) {
    boolean wants(Alert alert) {
      // Until it is critical the job may only be suspended, and a command might cancel it.
      if (AlertKind.AGENT_LOST.matches(alert) && alert.getSeverity() != Severity.CRITICAL) {
        return false;
      }
      return kind.equals(ANY) ? alert.getSeverity() != Severity.INFO : kind.equals(alert.getKind());
    }
  }

  static final class HookOption implements ITypeConverter<Hook> {
    @Override
    public Hook convert(String text) {
      String[] parts = text.split("=", 2);
      if (parts.length < 2 || parts[1].isBlank()) {
        throw new TypeConversionException(
            "it needs a kind and a command, such as 'close-hang=scancel 17'");
      }
      if (!parts[0].equals(ANY) && !AlertKind.ids().contains(parts[0])) {
        throw new TypeConversionException(
            "'%s' is none of %s, %s".formatted(parts[0], ANY, String.join(", ", AlertKind.ids())));
      }
      return new Hook(parts[0], parts[1]);
    }
  }

  /** Whether neither flag was given. */
  public boolean isEmpty() {
    return log == null && hooks.isEmpty();
  }

  /** Refuses a log that cannot be written. */
  public AlertResponder open() throws IOException {
    return open(variables -> {});
  }

  /** Like {@link #open()}, but skips the commands that an earlier process has started. */
  AlertResponder resume() throws IOException {
    if (hooks.isEmpty()) {
      return open();
    }
    Path record = DataFolder.prepare().path().resolve("on-alert.started");
    return new AlertResponder(log, hooks, StartedHooks.storedIn(record), variables -> {});
  }

  /** {@code environment} changes the variables that each command gets. */
  AlertResponder open(Consumer<Map<String, String>> environment) throws IOException {
    return new AlertResponder(log, hooks, StartedHooks.inMemory(), environment);
  }
}
