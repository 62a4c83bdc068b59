package dev.chunkwatch.cli.jobs;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.queries.alerts.AlertFilter;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.queries.alerts.LossReport;
import dev.chunkwatch.queries.alerts.LossReport.Group;
import dev.chunkwatch.queries.alerts.LossReport.Grouping;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.JobQuery;
import dev.chunkwatch.schemas.Units;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Prints incidents and lost bytes by user, host, mount or kind. */
@Command(
    name = "report",
    description = {
      "Sums up incidents and bytes lost, from the warnings and critical alerts.",
      "Lost bytes stay counted after they are written again."
    },
    sortOptions = false)
public final class ReportCommand implements Callable<Integer> {
  @Option(
      names = "--by",
      paramLabel = "FIELD",
      description = "user (the default), host, mount or kind.")
  private String by = "user";

  @Mixin private AlertFilterOptions options = new AlertFilterOptions();

  @Option(names = "--json", description = "Print one line of JSON.")
  private boolean json;

  @Override
  public Integer call() throws IOException, InterruptedException {
    Grouping grouping = grouping();
    options.check();
    LossReport report;
    try (Connection kafka = Connection.open()) {
      JobQuery jobs = JobOptions.resolve(kafka.records(), options.job());
      AlertFilter filter = options.filter(jobs);
      try (var alerts = new AlertQueries(kafka.records()).open(filter.query(), filter)) {
        report = LossReport.of(alerts.values(), filter, grouping);
      }
      FilterHints.warnOfDropped(kafka.records(), filter);
      if (report.groups().isEmpty()) {
        FilterHints.warnOfUnknown(kafka.records(), jobs);
      }
    }
    Terminal out = Terminal.standardOutput();
    if (json) {
      out.line(toJson(report).toString());
    } else if (report.groups().isEmpty()) {
      out.line("No incidents.");
    } else {
      print(report, out);
    }
    return 0;
  }

  private Grouping grouping() {
    try {
      return Grouping.parse("--by", by);
    } catch (IllegalArgumentException e) {
      throw new Refusal(String.valueOf(e.getMessage()), e);
    }
  }

  private static void print(LossReport report, Terminal out) {
    List<Group> groups = report.groups();
    int width = groups.stream().mapToInt(group -> label(group).length()).reduce(5, Math::max);
    String format = "%-" + width + "s  %9s  %8s  %6s  %7s  %10s  %10s";
    String head =
        format.formatted(
            report.by(), "INCIDENTS", "CRITICAL", "FIRING", "TARGETS", "LOST", "AT RISK");
    out.line(out.styled(Terminal.Style.BOLD, head));
    groups.forEach(group -> out.line(row(format, label(group), group)));
    Group total = report.total();
    out.line(out.styled(Terminal.Style.BOLD, row(format, "Total", total)));
    if (groups.stream().mapToLong(Group::incidents).sum() > total.incidents()
        || groups.stream().mapToLong(Group::targets).sum() > total.targets()) {
      out.line("The total counts an incident or a target once, although several rows have it.");
    }
  }

  private static String label(Group group) {
    return Terminal.escape(Objects.requireNonNullElse(group.name(), "(none)"));
  }

  private static String row(String format, String label, Group group) {
    return format.formatted(
        label,
        group.incidents(),
        group.critical(),
        group.firing(),
        group.targets(),
        Units.bytes(group.bytesLost()),
        Units.bytes(group.bytesAtRisk()));
  }

  private static ObjectNode toJson(LossReport report) {
    ObjectNode json =
        JsonNodeFactory.instance
            .objectNode()
            .put("since", Objects.toString(report.since(), null))
            .put("by", AlertJson.word(report.by()));
    ArrayNode groups = json.putArray("groups");
    report.groups().forEach(group -> fill(groups.addObject(), group));
    fill(json.putObject("total"), report.total());
    return json;
  }

  private static void fill(ObjectNode json, Group group) {
    json.put("name", group.name())
        .put("incidents", group.incidents())
        .put("critical", group.critical())
        .put("firing", group.firing())
        .put("targets", group.targets())
        .put("bytes_lost", group.bytesLost())
        .put("bytes_at_risk", group.bytesAtRisk());
  }
}
