package dev.chunkwatch.queries.listing;

import dev.chunkwatch.avro.Severity;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * What needs attention now: the first few of each list, with their totals.
 *
 * @param bytesAtRisk what no flush or close has made reachable, over all targets
 */
public record Overview(
    Map<Severity, Integer> incidentsBySeverity,
    Page<IncidentRow> incidents,
    Page<JobRow> runningJobs,
    long bytesAtRisk,
    Page<TargetRow> targetsAtRisk,
    int jobs,
    int targets) {

  private static final int MAX_INCIDENTS = 20;
  private static final int MAX_ROWS = 8;

  static Overview of(List<IncidentRow> incidents, List<JobRow> jobs, List<TargetRow> targets) {
    Map<Severity, Integer> counts = new EnumMap<>(Severity.class);
    List.of(Severity.values()).forEach(severity -> counts.put(severity, 0));
    incidents.forEach(incident -> counts.merge(incident.worst().getSeverity(), 1, Integer::sum));
    List<TargetRow> atRisk =
        targets.stream()
            .filter(row -> row.bytesAtRisk() > 0)
            .sorted(Comparator.comparingLong(row -> -row.bytesAtRisk()))
            .toList();
    return new Overview(
        counts,
        Page.of(incidents, 1, MAX_INCIDENTS),
        Page.of(
            jobs.stream().filter(job -> job.state() == JobRow.State.RUNNING).toList(), 1, MAX_ROWS),
        atRisk.stream().mapToLong(TargetRow::bytesAtRisk).sum(),
        Page.of(atRisk, 1, MAX_ROWS),
        jobs.size(),
        targets.size());
  }
}
