package dev.chunkwatch.queries.listing;

import dev.chunkwatch.avro.Severity;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * What needs attention now: the first few of each list, with their totals.
 *
 * @param incidents all that fire
 * @param open those with an alert that nobody has acknowledged
 * @param acknowledged the others
 * @param bytesAtRisk the sum over all targets
 */
public record Overview(
    Map<Severity, Integer> incidentsBySeverity,
    Page<IncidentRow> incidents,
    Incidents open,
    Incidents acknowledged,
    Page<JobRow> runningJobs,
    long bytesAtRisk,
    Page<TargetRow> targetsAtRisk,
    int jobs,
    int targets) {

  private static final int MAX_INCIDENTS = 20;
  private static final int MAX_ROWS = 8;

  /** Some of the firing incidents: how many have each severity, and the worst few. */
  public record Incidents(Map<Severity, Integer> bySeverity, Page<IncidentRow> incidents) {
    static Incidents of(List<IncidentRow> incidents) {
      Map<Severity, Integer> counts = new EnumMap<>(Severity.class);
      List.of(Severity.values()).forEach(severity -> counts.put(severity, 0));
      incidents.forEach(incident -> counts.merge(incident.worst().getSeverity(), 1, Integer::sum));
      return new Incidents(counts, Page.of(incidents, 1, MAX_INCIDENTS));
    }

    public int count(Severity severity) {
      return bySeverity.getOrDefault(severity, 0);
    }
  }

  static Overview of(List<IncidentRow> incidents, List<JobRow> jobs, List<TargetRow> targets) {
    Incidents all = Incidents.of(incidents);
    List<TargetRow> atRisk =
        targets.stream()
            .filter(row -> row.bytesAtRisk() > 0)
            .sorted(Comparator.comparingLong(row -> -row.bytesAtRisk()))
            .toList();
    return new Overview(
        all.bySeverity(),
        all.incidents(),
        Incidents.of(incidents.stream().filter(incident -> !incident.acknowledged()).toList()),
        Incidents.of(incidents.stream().filter(IncidentRow::acknowledged).toList()),
        Page.of(
            jobs.stream().filter(job -> job.state() == JobRow.State.RUNNING).toList(), 1, MAX_ROWS),
        atRisk.stream().mapToLong(TargetRow::bytesAtRisk).sum(),
        Page.of(atRisk, 1, MAX_ROWS),
        jobs.size(),
        targets.size());
  }
}
