package dev.chunkwatch.cli.jobs;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.chunkwatch.avro.Silence;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.schemas.Shell;
import dev.chunkwatch.schemas.SilenceRules;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;

/** Prints a line for each silence. */
record SilencePrinter(Terminal out, boolean json) {
  void print(List<Silence> silences) {
    if (silences.isEmpty() && !json) {
      out.line("No silences.");
    }
    silences.forEach(one -> out.line(json ? tree(one).toString() : Terminal.escape(text(one))));
  }

  private static ObjectNode tree(Silence silence) {
    return JsonNodeFactory.instance
        .objectNode()
        .put("id", silence.getId())
        .put("by", silence.getBy())
        .put("note", silence.getNote())
        .put("until", silence.getUntil().toString())
        .setAll(filters(silence));
  }

  private static ObjectNode filters(Silence silence) {
    return JsonNodeFactory.instance
        .objectNode()
        .put("user", silence.getUser())
        .put("job", silence.getJob())
        .put("path", silence.getPath())
        .put("host", silence.getHost())
        .put("kind", silence.getKind());
  }

  private static String text(Silence silence) {
    String filters =
        filters(silence)
            .propertyStream()
            .filter(filter -> !filter.getValue().isNull())
            .map(filter -> filter.getKey() + " " + Shell.quote(filter.getValue().asText()))
            .collect(joining(", "));
    return "%s  %s  %s  by %s%s"
        .formatted(
            silence.getId(),
            SilenceRules.isActive(silence, Instant.now())
                ? "until " + silence.getUntil().truncatedTo(ChronoUnit.SECONDS)
                : "ended",
            filters.isEmpty() ? "all alerts" : filters,
            silence.getBy(),
            silence.getNote().isEmpty() ? "" : ": " + silence.getNote());
  }
}
