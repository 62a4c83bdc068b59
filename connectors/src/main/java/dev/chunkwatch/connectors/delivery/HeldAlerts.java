package dev.chunkwatch.connectors.delivery;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.connectors.api.AlertChange;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The firing alerts whose news a silence keeps from one destination. A checkpoint stores one offset
 * for each silence, however many alerts it holds, and a restart finds them again from there.
 */
final class HeldAlerts {
  private final Map<String, Long> restored;
  private final Function<Alert, String> groupOf;
  private final Map<String, Held> byId = new HashMap<>();
  private Silences silences;
  private boolean reviewed;
  private @Nullable Map<String, Long> offsets;

  /**
   * The latest state of a held alert.
   *
   * @param since the offset of its first held record
   * @param inGroupSince the offset of its first held record in the group that it is in now
   */
  record Held(String silence, long since, long inGroupSince, Alert alert) {}

  HeldAlerts(Silences silences, Map<String, Long> restored, Function<Alert, String> groupOf) {
    this.silences = silences;
    this.restored = restored;
    this.groupOf = groupOf;
  }

  /**
   * Takes an alert's next state, and returns whether it holds it.
   *
   * @param change from the state that the destination knows
   * @param undelivered false if the checkpoint has it as either delivered or held
   */
  boolean holds(AlertChange change, boolean undelivered) {
    Alert alert = change.after();
    Held earlier = byId.remove(alert.getId());
    Optional<String> silence = Optional.empty();
    if (change.fires() && change.isNews()) {
      silence = undelivered ? silences.holding(alert) : heldBeforeRestart(change);
    }
    if (silence.isPresent()) {
      long since = earlier == null ? change.offset() : earlier.since();
      boolean sameGroup =
          earlier != null && groupOf.apply(earlier.alert()).equals(groupOf.apply(alert));
      long inGroupSince = earlier != null && sameGroup ? earlier.inGroupSince() : change.offset();
      byId.put(alert.getId(), new Held(silence.get(), since, inGroupSince, alert));
    }
    if (earlier != null || silence.isPresent()) {
      offsets = null;
    }
    return silence.isPresent();
  }

  /** Holds an alert that was waiting to be sent, if a silence matches it. */
  boolean holdsPending(long since, Alert alert) {
    Optional<String> silence = silences.holding(alert);
    if (silence.isPresent()) {
      Held later = byId.get(alert.getId());
      Alert latest = later == null ? alert : later.alert();
      byId.put(alert.getId(), new Held(silence.get(), since, since, latest));
      offsets = null;
    }
    return silence.isPresent();
  }

  @SuppressWarnings("ReferenceEquality") // It is asked after every poll.
  boolean hasReviewed(Silences current) {
    return reviewed && current == silences;
  }

  /** Adopts these silences, and releases the alerts that none of them matches, oldest first. */
  List<Held> review(Silences current) {
    silences = current;
    reviewed = true;
    offsets = null;
    List<Held> released = new ArrayList<>();
    for (Held held : List.copyOf(byId.values())) {
      Alert alert = held.alert();
      Optional<String> silence = current.holding(alert);
      if (silence.isPresent()) {
        byId.put(alert.getId(), new Held(silence.get(), held.since(), held.inGroupSince(), alert));
      } else {
        byId.remove(alert.getId());
        released.add(held);
      }
    }
    released.sort(Comparator.comparingLong(Held::inGroupSince));
    return released;
  }

  /** By silence: the offset of the first record that it holds. */
  Map<String, Long> offsets() {
    if (offsets == null) {
      Map<String, Long> first = new TreeMap<>();
      byId.values().forEach(held -> first.merge(held.silence(), held.since(), Math::min));
      offsets = first;
    }
    return offsets;
  }

  private Optional<String> heldBeforeRestart(AlertChange change) {
    return restored.entrySet().stream()
        .filter(entry -> change.offset() >= entry.getValue())
        .map(Map.Entry::getKey)
        .filter(name -> silences.mayHaveHeld(name, change.after()))
        .findFirst();
  }
}
