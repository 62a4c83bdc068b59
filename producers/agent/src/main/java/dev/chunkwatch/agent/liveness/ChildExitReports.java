package dev.chunkwatch.agent.liveness;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Remembers the exit statuses that parents reported for their children, and when each pid went to a
 * new process.
 */
public final class ChildExitReports {
  private static final long KEEP_NANOS = 60_000_000_000L;
  private static final int MAX_PIDS = 16_384;
  private static final int MAX_PER_PID = 8;

  private final Map<Child, List<PidEvent>> byChild = new LinkedHashMap<>();

  public record Child(long pidNamespace, int pid) {}

  /**
   * Something that happened to a pid at {@code time}, and that the agent read at {@code readAt}.
   */
  sealed interface PidEvent {
    long time();

    long readAt();
  }

  /** A parent reaped the process. */
  public record ExitReport(int waitStatus, long time, long readAt) implements PidEvent {}

  /** A process began a journal. After an exec, the same one begins another. */
  public record JournalStart(long startTicks, long time, long readAt) implements PidEvent {}

  public void add(Child child, PidEvent event) {
    List<PidEvent> events = byChild.computeIfAbsent(child, unused -> new ArrayList<>(2));
    if (events.size() == MAX_PER_PID) {
      events.remove(0);
    }
    events.add(event);
    if (byChild.size() > MAX_PIDS) {
      byChild.remove(byChild.keySet().iterator().next());
    }
  }

  /** The first report since {@code time}. Empty if another process had taken the pid by then. */
  public Optional<ExitReport> firstSince(Child child, long startTicks, long time) {
    return byChild.getOrDefault(child, List.of()).stream()
        .filter(event -> event.time() >= time)
        .filter(event -> !(event instanceof JournalStart start && start.startTicks() == startTicks))
        .min(Comparator.comparingLong(PidEvent::time))
        .filter(ExitReport.class::isInstance)
        .map(ExitReport.class::cast);
  }

  public void forgetOld(long now) {
    byChild.values().forEach(all -> all.removeIf(event -> now - event.readAt() > KEEP_NANOS));
    byChild.values().removeIf(List::isEmpty);
  }
}
