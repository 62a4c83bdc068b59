package dev.chunkwatch.cli.stack.cap;

import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.projection.Expiry;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The settled targets and jobs that the monitor is to forget, oldest first. A running job's targets
 * stay, since its gate will need their verdicts.
 *
 * @param enough whether that should free as much as was wanted
 */
record Forgetting(List<Settled> keys, boolean enough) {
  /** The digests of this many chunks take as much room as all else that is known of a target. */
  private static final int CHUNKS_PER_WEIGHT = 100;

  /** {@code weight} is its share of the state, where that of a small file is 1. */
  record Settled(String key, Instant changedAt, double weight) {}

  /**
   * Chooses the keys.
   *
   * @param wanted the part of the state that should go
   * @param spared the part that is left to the latest of the settled keys
   */
  static Forgetting choose(Survey survey, Holds holds, double wanted, double spared, Instant now) {
    Set<String> needed = new HashSet<>(holds.starts().keySet());
    List<Settled> all = new ArrayList<>();
    survey.targets.forEach(
        (key, target) -> {
          double weight = 1 + (double) target.chunks() / CHUNKS_PER_WEIGHT;
          all.add(new Settled(key, target.changedAt(), weight));
          if (survey.isRunning(target.job())) {
            needed.add(key);
          }
        });
    survey.jobs.forEach(
        (id, job) -> all.add(new Settled(Key.job(id).toString(), job.changedAt(), 1)));
    double total = weightOf(all);
    all.removeIf(settled -> needed.contains(settled.key()));
    all.sort(Comparator.comparing(Settled::changedAt));

    double limit = Math.min(total * wanted, weightOf(all) - total * spared);
    Instant recent = now.minus(Expiry.MIN_IDLE);
    double freed = 0;
    int count = 0;
    while (freed < limit && count < all.size() && all.get(count).changedAt().isBefore(recent)) {
      freed += all.get(count++).weight();
    }
    return new Forgetting(List.copyOf(all.subList(0, count)), freed >= total * wanted);
  }

  private static double weightOf(List<Settled> keys) {
    return keys.stream().mapToDouble(Settled::weight).sum();
  }
}
