package dev.chunkwatch.agent.spool;

import static java.util.Comparator.comparing;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.stream.Collectors.toSet;

import dev.chunkwatch.agent.liveness.ProcFiles;
import dev.chunkwatch.agent.translate.MemoryBudget;
import dev.chunkwatch.agent.translate.NodeIdentity;
import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Chooses which of a spool's journals to follow. Each takes memory and two file descriptors, so
 * beyond a limit they wait, oldest first.
 */
public final class SpoolSource implements JournalSource {
  private static final int MAX_FOLLOWED = 2048;

  /** For the libraries and Kafka. Journals get half of the rest. */
  private static final int RESERVED_DESCRIPTORS = 24;

  /**
   * A folder's modification time may be in whole seconds, so a recent one can hide a later change.
   */
  private static final long MTIME_PRECISION_MILLIS = 2000;

  private final Spool spool;
  private final NodeIdentity node;
  private final int maxFollowed;

  /** Shipped journals. They are remembered in case their files could not be deleted. */
  private final Set<JournalName> finished = new HashSet<>();

  private final Map<JournalName, Long> waitingSince = new HashMap<>();
  private Set<String> waitingRuns = Set.of();
  private Map<JournalName, Integer> listing = Map.of();

  /** The spool's modification time for which the listing is valid, or -1 to list again. */
  private long listedFor = -1;

  public SpoolSource(Spool spool, NodeIdentity node) {
    this.spool = spool;
    this.node = node;
    maxFollowed =
        ProcFiles.field(Path.of("/proc/self/limits"), "Max open files")
            .map(limits -> Long.parseLong(limits.split(" ", 2)[0]))
            .map(
                descriptors ->
                    (int)
                        Math.min(
                            MAX_FOLLOWED, Math.max(2, (descriptors - RESERVED_DESCRIPTORS) / 4)))
            .orElse(MAX_FOLLOWED);
  }

  @Override
  public NodeIdentity node() {
    return node;
  }

  @Override
  public long now() {
    return System.nanoTime();
  }

  @Override
  public List<SourceJournal> admit(
      Set<JournalName> followed, Set<JournalName> endedRuns, MemoryBudget memory)
      throws IOException {
    Map<JournalName, Integer> chosen = choose(followed, endedRuns);
    memory.expect(chosen.size());
    List<SourceJournal> journals = new ArrayList<>();
    chosen.forEach(
        (name, oldest) ->
            journals.add(
                new SpooledJournal(spool, name, oldest, node, memory, () -> finished.add(name))));
    return journals;
  }

  @Override
  public boolean hasWaiting(@Nullable String run) {
    return run == null ? !waitingRuns.isEmpty() : waitingRuns.contains(run);
  }

  @Override
  public boolean isLive() {
    return true;
  }

  @Override
  public boolean canMeasure(Key target) {
    return true;
  }

  private Map<JournalName, Integer> journals() throws IOException {
    long modified = spool.modified();
    if (modified != listedFor) {
      boolean settled =
          modified < MILLISECONDS.toNanos(System.currentTimeMillis() - MTIME_PRECISION_MILLIS);
      listing = spool.journals();
      listedFor = settled && modified != 0 ? modified : -1;
    }
    return listing;
  }

  /** Returns the journals to admit, each with the number of its oldest segment. */
  private Map<JournalName, Integer> choose(Set<JournalName> followed, Set<JournalName> endedRuns)
      throws IOException {
    Map<JournalName, Integer> found = new HashMap<>(journals());
    finished.retainAll(found.keySet());
    found.keySet().removeIf(name -> followed.contains(name) || finished.contains(name));
    // Ended runs do not count against the limit, since they wait for their writers' journals.
    int room = maxFollowed - (followed.size() - endedRuns.size());
    if (found.size() <= room) {
      waitingSince.clear();
      waitingRuns = Set.of();
      return found;
    }
    waitingSince.keySet().retainAll(found.keySet());
    found.forEach(
        (name, oldest) -> waitingSince.computeIfAbsent(name, same -> spool.modified(name, oldest)));
    Set<String> endedRunIds = endedRuns.stream().map(JournalName::run).collect(toSet());
    Comparator<JournalName> endedRunsFirst = comparing(name -> !endedRunIds.contains(name.run()));
    List<JournalName> chosen =
        found.keySet().stream()
            .sorted(endedRunsFirst.thenComparing(name -> waitingSince.getOrDefault(name, 0L)))
            .limit(Math.max(0, room))
            .toList();
    chosen.forEach(waitingSince::remove);
    waitingRuns = waitingSince.keySet().stream().map(JournalName::run).collect(toSet());
    found.keySet().removeAll(waitingSince.keySet());
    return found;
  }
}
