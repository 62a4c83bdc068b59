package dev.chunkwatch.streams.detector.capturegap;

import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.projection.Signal;

/** An MPI launch is over, and some of its ranks were never heard from. */
final class UnseenRanks {
  private UnseenRanks() {}

  static void register(Reactions<DetectorContext> reactions) {
    reactions.of(Key.Kind.JOB).on(Signal.LaunchOverdue.class, UnseenRanks::check);
  }

  /** A rank that is known to be unwatched has an alert with the cause, which is the others' too. */
  private static void check(DetectorContext context, Signal.LaunchOverdue launch) {
    if (launch.seen() == launch.ranks() || launch.unwatched() > 0) {
      UnwatchedWork.resolve(context, launch.run(), launch.name(), "All ranks are accounted for.");
      return;
    }
    String cause = "watched %d of %s".formatted(launch.seen(), Units.count(launch.ranks(), "rank"));
    AlertDraft draft =
        AlertDraft.of(Severity.WARNING)
            .about(launch.run())
            .summary(
                "Chunkwatch %s of %s; a fault may have gone unseen."
                    .formatted(cause, launch.name()))
            .advice(
                "Check the job's output with `chunkwatch verify`, and its launch line with"
                    + " `chunkwatch doctor -- COMMAND`.")
            .evidence("count", launch.ranks() - launch.seen())
            .evidence("cause", cause)
            .evidence("launch", launch.name())
            .evidence("watched", launch.seen())
            .evidence("ranks", launch.ranks());
    UnwatchedWork.raise(context, launch.run(), launch.name(), draft);
  }
}
