package dev.chunkwatch.agent.liveness;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What parents have said of how their children ended, and when pids went to new processes. */
public final class ChildExitReports {
  private static final long KEEP_NANOS = 60_000_000_000L;
  private static final int MAX_PIDS = 16_384;
  private static final int MAX_PER_PID = 8;

  private final Map<Child, List<PidEvent>> byChild = new LinkedHashMap<>();

  public record Child(long pidNamespace, int pid) {}

  /** {@code time} is when it happened to a pid, {@code readAt} when the agent read of it. */
  sealed interface PidEvent {
    long time();

    long readAt();
  }

  public record ExitReport(int waitStatus, long time, long readAt) implements PidEvent {}

  /** A process began a journal. After an exec, the same one begins another. */
  public record JournalStart(long startTicks, long time, long readAt) implements PidEvent {}

  public void add(Child child, PidEvent fact) {
    List<PidEvent> facts = byChild.computeIfAbsent(child, unused -> new ArrayList<>(2));
    if (facts.size() == MAX_PER_PID) {
      facts.remove(0);
    }
    facts.add(fact);
    if (byChild.size() > MAX_PIDS) {
      byChild.remove(byChild.keySet().iterator().next());
    }
  }

  /** The first since {@code time}, unless another process had the pid by then. */
  public Optional<ExitReport> firstSince(Child child, long startTicks, long time) {
    return byChild.getOrDefault(child, List.of()).stream()
        .filter(fact -> fact.time() >= time)
        .filter(fact -> !(fact instanceof JournalStart birth && birth.startTicks() == startTicks))
        .min(Comparator.comparingLong(PidEvent::time))
        .filter(ExitReport.class::isInstance)
        .map(ExitReport.class::cast);
  }

  public void forgetOld(long now) {
    byChild.values().forEach(all -> all.removeIf(fact -> now - fact.readAt() > KEEP_NANOS));
    byChild.values().removeIf(List::isEmpty);
  }
}
