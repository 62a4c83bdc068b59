package dev.chunkwatch.cli.jobs;

import static dev.chunkwatch.cli.terminal.Terminal.escape;

import com.fasterxml.jackson.databind.JsonNode;
import dev.chunkwatch.avro.Acknowledgement;
import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.cli.terminal.Terminal.Style;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.Units;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Prints alerts for people. */
public final class AlertPrinter {
  /** More alerts than this of one kind in one incident are shown as one, with a count. */
  private static final int MAX_SEPARATE = 3;

  private final Terminal out;

  public AlertPrinter(Terminal out) {
    this.out = out;
  }

  /** Prints each incident once, however many targets it touched. */
  public void printGrouped(Collection<Alert> alerts) {
    Map<List<Object>, List<Alert>> groups = new LinkedHashMap<>();
    for (Alert alert : alerts) {
      List<Object> group =
          List.of(alert.getIncident(), alert.getKind(), alert.getSeverity(), alert.getState());
      groups.computeIfAbsent(group, unused -> new ArrayList<>()).add(alert);
    }
    for (List<Alert> group : groups.values()) {
      if (group.size() <= MAX_SEPARATE) {
        group.forEach(this::print);
      } else {
        Alert first = group.get(0);
        print(first, " and " + Units.count(group.size() - 1, "other"));
        field("All " + group.size(), "chunkwatch alerts --incident " + first.getIncident());
        out.line("");
      }
    }
  }

  public void print(Alert alert) {
    print(alert, "");
    out.line("");
  }

  private void print(Alert alert, String others) {
    String severity = alert.getSeverity().name();
    String label =
        alert.getState() == AlertState.RESOLVED
            ? out.styled(Style.GREEN, "RESOLVED " + severity.toLowerCase(Locale.ROOT))
            : out.styled(styleOf(alert.getSeverity()), severity);
    String subject = alert.getPath() == null ? "" : "  " + escape(alert.getPath());
    out.line(label + " " + out.styled(Style.BOLD, escape(alert.getKind())) + subject + others);
    out.line("  " + escape(alert.getSummary()));
    if (alert.getVerdict() != null) {
      String detail = alert.getVerdictDetail() == null ? "" : " " + alert.getVerdictDetail();
      field("Verdict", AlertJson.word(alert.getVerdict()) + "." + detail);
    }
    if (alert.getState() == AlertState.FIRING || AlertKind.DECODE_FAILED.matches(alert)) {
      // The alert of a failed read resolves at once, but will fire again unless the job changes.
      field("What to do", alert.getAdvice());
    }
    if (alert.getResolution() != null) {
      field("Resolved", alert.getResolution());
    }
    Acknowledgement taken = alert.getAcknowledgement();
    if (taken != null) {
      String note = taken.getNote().isEmpty() ? "" : ": " + taken.getNote();
      Instant at = taken.getAt().truncatedTo(ChronoUnit.SECONDS);
      field("Acknowledged", "by " + taken.getBy() + " at " + at + note);
    }
    out.line("  " + out.styled(Style.FAINT, escape(facts(alert))));
  }

  private void field(String name, String text) {
    out.line("  " + out.styled(Style.BOLD, name + ":") + " " + escape(text));
  }

  /** The job, the time, the evidence that fits on a line, and the id. */
  private static String facts(Alert alert) {
    List<String> facts = new ArrayList<>();
    if (alert.getJob() != null) {
      facts.add("job " + alert.getJob());
    }
    facts.add(alert.getFiredAt().truncatedTo(ChronoUnit.SECONDS).toString());
    if (alert.getBytesAtRisk() != null) {
      facts.add(Units.bytes(alert.getBytesAtRisk()) + " at risk");
    }
    JsonNode evidence = AlertJson.evidence(alert);
    for (String name : List.of("unflushed_bytes", "cause", "errno")) {
      if (evidence.hasNonNull(name)) {
        facts.add(name + " " + evidence.get(name).asText());
      }
    }
    facts.add("id " + alert.getId());
    return String.join(", ", facts);
  }

  private static Style styleOf(Severity severity) {
    return switch (severity) {
      case CRITICAL -> Style.RED;
      case WARNING -> Style.YELLOW;
      case INFO -> Style.BLUE;
    };
  }
}
