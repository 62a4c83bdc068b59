package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.avro.Settle;
import dev.chunkwatch.avro.Settled;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Table;

/**
 * The {@link Settle}s that a target has yet to answer. One that is {@code whole} is covered only by
 * a check or a stamp that began after it came. One Settle may come twice, as after a rename, and
 * its job then counts on two answers.
 */
final class WaitingSettles {
  /** By a Settle's id, a tab and its offset: the job that waits for the work under way. */
  private static final Table<String> COVERED = Table.ofBusyRows("settling", String.class);

  /** The same for those that wait for a check or stamp to begin. */
  private static final Table<String> UNCOVERED = Table.ofBusyRows("settling-next", String.class);

  private WaitingSettles() {}

  static void add(ProjectionContext context, Settle settle) {
    String row = settle.getId() + '\t' + context.offset();
    context.rows().put(settle.getWhole() ? UNCOVERED : COVERED, row, settle.getJob());
  }

  static boolean hasUncovered(ProjectionContext context) {
    return !context.rows().all(UNCOVERED).isEmpty();
  }

  /** Lets the check or stamp that begins at this point cover all that have come so far. */
  static void cover(ProjectionContext context) {
    context.rows().all(UNCOVERED).forEach((id, job) -> context.rows().put(COVERED, id, job));
    context.rows().clear(UNCOVERED);
  }

  static void answerCovered(ProjectionContext context) {
    context
        .rows()
        .all(COVERED)
        .forEach((row, job) -> context.tell(Key.job(job), new Settled(idIn(row))));
    context.rows().clear(COVERED);
  }

  /** Release 0.1.0 stored the id alone. */
  private static String idIn(String row) {
    int tab = row.lastIndexOf('\t');
    return tab < 0 ? row : row.substring(0, tab);
  }
}
