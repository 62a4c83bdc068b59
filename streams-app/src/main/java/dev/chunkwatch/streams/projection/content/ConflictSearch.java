package dev.chunkwatch.streams.projection.content;

import static dev.chunkwatch.schemas.ShortVersions.UNKNOWN;

import dev.chunkwatch.avro.DecodeFailure;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EngineSignal;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/** Finds the chunks that {@link ChunkRewrites} must follow, and paces the reading of the log. */
public final class ConflictSearch {
  /** How often the log is searched for two updates of one version, while there are updates. */
  public static final Duration INTERVAL = Duration.ofSeconds(5);

  private static final String SEARCH_TIMER = "rewrites-search";
  private static final String FOLLOW_TIMER = "rewrites-follow";

  /** A history that takes more than {@link #SMALL_EFFORT} is read at most this often. */
  private static final Duration FOLLOW_INTERVAL = Duration.ofSeconds(1);

  private static final long SMALL_EFFORT = 2000;

  /** How many chunks one transaction starts to follow. */
  private static final int MAX_AT_ONCE = 10_000;

  /** By chunk: those that are yet to be followed. */
  private static final Table<Boolean> WANTED = new Table<>("rewrite-wanted", Boolean.class);

  /** Present if there were updates since the whole history was searched. */
  private static final Table<Boolean> UPDATED = new Table<>("rewrite-updated", Boolean.class);

  private static final Table<Long> FOLLOWED_AT = new Table<>("rewrite-followed", Long.class);

  private ConflictSearch() {}

  static void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(DecodeFailure.class, (context, event) -> failed(context, event.body().getKey()));
    target.onTimer(SEARCH_TIMER, ConflictSearch::searchRecent);
    target.onTimer(FOLLOW_TIMER, ConflictSearch::followWanted);
    target.on(EngineSignal.Begin.class, (context, begin) -> searchIfDue(context));
    target.on(Signal.Verified.class, (context, verified) -> searchAll(context));
    target.on(Signal.Leaving.class, (context, leaving) -> searchAll(context));
  }

  /** Takes a change of a chunk that is not followed. */
  static void consider(ProjectionContext context, String key, Change change) {
    if (change.basedOn() == UNKNOWN) {
      return;
    } else if (change.replaced() != UNKNOWN && change.replaced() != change.basedOn()) {
      followSoon(context, key);
      return;
    }
    if (context.rows().get(UPDATED) == null) {
      context.rows().put(UPDATED, true);
    }
    context.wakeIn(SEARCH_TIMER, INTERVAL);
  }

  static void forget(ProjectionContext context) {
    context.rows().clear(WANTED);
    context.rows().remove(UPDATED);
    context.rows().remove(FOLLOWED_AT);
  }

  private static void failed(ProjectionContext context, String key) {
    if (!key.isEmpty() && !ChunkRewrites.isFollowed(context, key)) {
      followSoon(context, key);
    }
  }

  private static void followSoon(ProjectionContext context, String key) {
    context.rows().put(WANTED, key, true);
    Long last = context.rows().get(FOLLOWED_AT);
    if (last == null
        || ChangeLog.historyEffort(context) <= SMALL_EFFORT
        || context.hasPassed(FOLLOW_INTERVAL, last, FOLLOW_TIMER)) {
      followWanted(context);
    }
  }

  private static void searchRecent(ProjectionContext context) {
    ChangeLog.readRecent(context, wantingRepeatedBases(context));
    followWanted(context);
  }

  /** No timer fires while the monitor works through a backlog, which may outrun the history. */
  private static void searchIfDue(ProjectionContext context) {
    if (ChangeLog.takeDueSearch(context)) {
      searchAll(context);
    }
  }

  /** Also finds updates whose events lie far apart, as those of two recordings do. */
  private static void searchAll(ProjectionContext context) {
    if (context.rows().get(UPDATED) != null) {
      context.rows().remove(UPDATED);
      ChangeLog.readHistory(context, wantingRepeatedBases(context));
      followWanted(context);
    } else if (ChunkRewrites.followsAny(context)) {
      followWanted(context);
    }
  }

  /** Compares hashes, since a chunk that is followed by mistake only costs a row. */
  private static Consumer<ChangeRun> wantingRepeatedBases(ProjectionContext context) {
    Set<Long> seen = new HashSet<>();
    return run -> {
      for (Change change : run.changes()) {
        String key = change.key();
        if (key != null
            && change.time() != null
            && change.basedOn() != UNKNOWN
            && !seen.add(((long) key.hashCode() << Integer.SIZE) | change.basedOn())
            && !ChunkRewrites.isFollowed(context, key)) {
          context.rows().put(WANTED, key, true);
        }
      }
    };
  }

  private static void followWanted(ProjectionContext context) {
    List<String> wanted = List.copyOf(context.rows().all(WANTED).keySet());
    if (wanted.isEmpty()) {
      return;
    }
    List<String> keys = wanted.subList(0, Math.min(wanted.size(), MAX_AT_ONCE));
    keys.forEach(key -> context.rows().remove(WANTED, key));
    context.rows().put(FOLLOWED_AT, context.now());
    if (keys.size() < wanted.size()) {
      context.wakeIn(FOLLOW_TIMER, FOLLOW_INTERVAL);
    }
    ChunkRewrites.follow(context, keys);
  }
}
