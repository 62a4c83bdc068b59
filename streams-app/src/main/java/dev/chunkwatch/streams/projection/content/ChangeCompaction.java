package dev.chunkwatch.streams.projection.content;

import dev.chunkwatch.avro.ChunkOpen;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.projection.content.ChangeLog.Summary;
import java.util.ArrayList;
import java.util.List;

/**
 * Folds the {@link ChangeLog}'s stored rows, so seldom that the cost stays linear in the writes.
 */
final class ChangeCompaction {
  /** The log is compacted once it seems to hold this many times the changes that still count. */
  private static final int COMPACT_AT = 5;

  private static final long MIN_COMPACTED = 50_000;

  /** The most that a compaction keeps in memory. */
  private static final long MAX_COMPACTED_BYTES = 16 << 20;

  private ChangeCompaction() {}

  static void runIfDue(ProjectionContext context, Summary log) {
    if (log.overwrites >= MIN_COMPACTED
        && (log.incomplete || log.changes >= COMPACT_AT * (log.changes - log.overwrites))) {
      compact(context, log);
    }
  }

  /** Leaves the recent rows alone, in which conflicts may yet be looked for. */
  private static void compact(ProjectionContext context, Summary log) {
    log.overwrites = 0;
    if (log.incomplete) {
      ChangeLog.keepOnlyHistory(context, log);
      return;
    }
    String end = ChangeLog.idOf(context, log.tails == null ? log.rows : log.tails.recentRow());
    ChangeFold fold = new ChangeFold();
    List<String> ids = new ArrayList<>();
    ChangeLog.read(
        context,
        null,
        (id, run) -> {
          if (id.compareTo(end) >= 0 || fold.keptBytes() >= MAX_COMPACTED_BYTES) {
            return false;
          }
          ids.add(id);
          fold.add(run);
          long opens = run.changes().stream().filter(it -> it.body() instanceof ChunkOpen).count();
          log.changes -= run.changes().size() - opens;
          return true;
        });
    List<ChangeRun> left = fold.result();
    for (int i = 0; i < ids.size(); i++) {
      ChangeRun run = left.get(i);
      log.changes += run.changes().size();
      if (run.changes().isEmpty()) {
        context.rows().remove(ChangeLog.ROWS, ids.get(i));
      } else {
        ChangeRow row = ChangeRow.of(run);
        if (!row.holdsTheSameAs(context.rows().get(ChangeLog.ROWS, ids.get(i)))) {
          context.rows().put(ChangeLog.ROWS, ids.get(i), row);
        }
      }
    }
  }
}
