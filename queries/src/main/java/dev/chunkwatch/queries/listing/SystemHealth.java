package dev.chunkwatch.queries.listing;

import dev.chunkwatch.avro.AgentHealth;
import dev.chunkwatch.avro.PartitionHealth;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The health of Chunkwatch itself.
 *
 * @param partitions how many the log has
 * @param unattended those on which no monitor has reported lately
 */
public record SystemHealth(
    int partitions, List<Integer> unattended, List<MonitorRow> monitors, List<AgentRow> agents) {

  /** A monitor reports every five seconds, and its clock may differ a little from ours. */
  private static final Duration SILENCE = Duration.ofSeconds(25);

  private static final long TOLERABLE_LAG_SECONDS = 15;

  /** From the worst to the best. */
  public enum State {
    LOST,
    BEHIND,
    WORKING,
    IDLE
  }

  /** {@code lagSeconds} is how far it is behind, where that is furthest. */
  public record MonitorRow(
      String name, State state, List<Integer> partitions, long lagSeconds, Instant reportedAt) {}

  /** One agent, as of its last report. */
  public record AgentRow(String host, String user, State state, int writers, Instant seenAt) {}

  static SystemHealth of(
      Map<Integer, PartitionHealth> reports,
      int count,
      List<AgentHealth> agents,
      Instant time,
      boolean mayRest) {
    List<Integer> unattended = new ArrayList<>();
    Map<String, Map<Integer, PartitionHealth>> byMonitor = new TreeMap<>();
    for (int partition = 0; partition < count; partition++) {
      PartitionHealth report = reports.get(partition);
      Duration allowed = SILENCE.plusMillis(report != null && mayRest ? report.getRestMillis() : 0);
      if (report == null || report.getReportedAt().plus(allowed).isBefore(time)) {
        unattended.add(partition);
      }
      if (report != null) {
        byMonitor.computeIfAbsent(report.getMonitor(), m -> new TreeMap<>()).put(partition, report);
      }
    }
    return new SystemHealth(
        count,
        unattended,
        byMonitor.entrySet().stream()
            .map(held -> monitor(held.getKey(), held.getValue(), unattended))
            .toList(),
        agents.stream()
            .map(SystemHealth::agent)
            .sorted(
                Comparator.comparing(AgentRow::state)
                    .thenComparing(AgentRow::host)
                    .thenComparing(AgentRow::user))
            .toList());
  }

  public long countAgents(State state) {
    return agents.stream().filter(agent -> agent.state() == state).count();
  }

  public long lagSeconds() {
    return monitors.stream().mapToLong(MonitorRow::lagSeconds).max().orElse(0);
  }

  /** Of all the monitors together. */
  public State monitoring() {
    if (partitions == 0 || !unattended.isEmpty()) {
      return State.LOST;
    }
    return lagSeconds() > TOLERABLE_LAG_SECONDS ? State.BEHIND : State.WORKING;
  }

  private static MonitorRow monitor(
      String name, Map<Integer, PartitionHealth> held, List<Integer> unattended) {
    long lag = 0;
    Instant latest = Instant.EPOCH;
    for (PartitionHealth report : held.values()) {
      Instant at = report.getReportedAt();
      if (report.getReached() != null) {
        lag = Math.max(lag, Duration.between(report.getReached(), at).toSeconds());
      }
      latest = at.isAfter(latest) ? at : latest;
    }
    State alive = lag > TOLERABLE_LAG_SECONDS ? State.BEHIND : State.WORKING;
    State state = unattended.containsAll(held.keySet()) ? State.LOST : alive;
    return new MonitorRow(name, state, List.copyOf(held.keySet()), lag, latest);
  }

  private static AgentRow agent(AgentHealth health) {
    State busy = health.getCaughtUp() ? State.WORKING : State.BEHIND;
    State heard = health.getWriters() == 0 ? State.IDLE : busy;
    return new AgentRow(
        health.getHost(),
        health.getUser(),
        health.getLost() ? State.LOST : heard,
        health.getWriters(),
        health.getSeenAt());
  }
}
