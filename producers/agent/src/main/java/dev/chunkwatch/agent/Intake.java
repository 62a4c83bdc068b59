package dev.chunkwatch.agent;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toSet;

import dev.chunkwatch.journal.JournalName;
import dev.chunkwatch.journal.Spool;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Picks the journals to follow. Each takes memory and a descriptor, so too many take turns. */
final class Intake {
  private static final int MOST_FOLLOWED = 2048;

  private final Spool spool;
  private final int mostFollowed;
  private final Set<JournalName> finished = new HashSet<>();
  private final Map<JournalName, Long> waitingSince = new HashMap<>();
  private Set<String> waitingRuns = Set.of();

  Intake(Spool spool) {
    this.spool = spool;
    mostFollowed =
        ProcFiles.field(Path.of("/proc/self/limits"), "Max open files")
            .map(limits -> Long.parseLong(limits.split(" ", 2)[0]))
            .map(descriptors -> (int) Math.min(MOST_FOLLOWED, descriptors / 4))
            .orElse(MOST_FOLLOWED);
  }

  /** The journals to follow from now on, each with the number of its oldest segment. */
  Map<JournalName, Integer> admit(Map<JournalName, Follower> followers) throws IOException {
    Map<JournalName, Integer> found = new HashMap<>(spool.journals());
    finished.retainAll(found.keySet());
    found.keySet().removeIf(name -> followers.containsKey(name) || finished.contains(name));
    // A run that is over waits for its members, and so must not keep them out.
    long room = mostFollowed - followers.values().stream().filter(f -> !f.isRunOver()).count();
    if (found.size() <= room) {
      waitingSince.clear();
      waitingRuns = Set.of();
      return found;
    }
    waitingSince.keySet().retainAll(found.keySet());
    found.forEach(
        (name, oldest) -> waitingSince.computeIfAbsent(name, same -> spool.modified(name, oldest)));
    Set<String> begun =
        followers.values().stream()
            .filter(Follower::isRunOver)
            .map(run -> run.name().run())
            .collect(toSet());
    Comparator<JournalName> begunRunsFirst = comparing(name -> !begun.contains(name.run()));
    List<JournalName> chosen =
        found.keySet().stream()
            .sorted(begunRunsFirst.thenComparing(name -> waitingSince.getOrDefault(name, 0L)))
            .limit(Math.max(0, room))
            .toList();
    chosen.forEach(waitingSince::remove);
    waitingRuns = waitingSince.keySet().stream().map(JournalName::run).collect(toSet());
    found.keySet().removeAll(waitingSince.keySet());
    return found;
  }

  boolean hasWaiting() {
    return !waitingRuns.isEmpty();
  }

  boolean hasWaiting(String run) {
    return waitingRuns.contains(run);
  }

  /** Leaves alone a journal that is shipped and cannot be deleted. */
  void ignore(JournalName name) {
    finished.add(name);
  }
}
