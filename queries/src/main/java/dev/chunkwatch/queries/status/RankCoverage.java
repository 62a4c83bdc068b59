package dev.chunkwatch.queries.status;

import dev.chunkwatch.avro.JobLaunch;
import dev.chunkwatch.schemas.Units;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Says how many ranks were watched. */
final class RankCoverage {
  private RankCoverage() {}

  /** A phrase for each, except that those which would read the same share one. */
  static List<String> describe(List<JobLaunch> launches) {
    Map<String, Integer> counts = new LinkedHashMap<>();
    for (JobLaunch launch : launches) {
      counts.merge(
          "watched %d of %s".formatted(launch.getWatched(), Units.count(launch.getRanks(), "rank")),
          1,
          Integer::sum);
    }
    List<String> phrases = new ArrayList<>();
    counts.forEach(
        (phrase, count) ->
            phrases.add(count == 1 ? phrase : phrase + " in each of " + count + " launches"));
    return phrases;
  }
}
