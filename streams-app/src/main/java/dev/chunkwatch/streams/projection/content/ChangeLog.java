package dev.chunkwatch.streams.projection.content;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.chunkwatch.avro.ChunkOpen;
import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.ShortVersions;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.RowReader;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What was written to a target's current generation, in the order of arrival. Each batch of events
 * adds a small row, or a very small one adds to the last, so a rewrite costs what a first write
 * does. Checks read the log for its digests, and {@link ChunkRewrites} for the history of a chunk.
 */
public final class ChangeLog {
  private static final int ROW_CHANGES = 2000;
  private static final int FEW_CHANGES = 3;

  /** Beyond this the log counts as incomplete. */
  private static final long MAX_CHANGES = 12_000_000;

  /** All else in the partition waits for a transaction, alerts too, so none reads more. */
  private static final long MAX_READ_BYTES = 64 << 20;

  private static final long READ_STEP_BYTES = 1 << 20;

  private static final Table<Summary> SUMMARY = new Table<>("digests", Summary.class);

  /** By generation, then those that were handed over before its own, then number. */
  static final Table<ChangeRow> ROWS = new Table<>("digest-page", ChangeRow.class);

  /** Changes that are left after folding, and the row to go on from, or null at the end. */
  public record Part(List<ChangeRun> runs, @Nullable String next) {}

  /** Fields that are zero are not stored, since this is written again with each row. */
  @JsonInclude(JsonInclude.Include.NON_DEFAULT)
  static final class Summary {
    @JsonProperty("pages")
    long rows;

    long changes;

    /** The changes since the last compaction that may have replaced an earlier one. */
    long overwrites;

    /** The end of the furthest write to a file. */
    long furthest;

    boolean removals;

    /** Whether a write may be missing, which would make a right file look wrong. */
    @JsonProperty("spoilt")
    boolean incomplete;

    /** Null until a chunk's change has a time. */
    @Nullable LogTails tails;

    /** The latest writer's changes in this transaction, which are in no row yet. */
    transient @Nullable ChangeRun filling;

    /** Only for {@link ChangeLog#takeSilentWriters}. */
    final Set<String> unheard = new TreeSet<>();
  }

  private ChangeLog() {}

  /** Adds a change. Its time is kept only if it may conflict with another. */
  public static void add(ProjectionContext context, Writer writer, Change given) {
    Summary log = context.rows().edit(SUMMARY, Summary::new);
    log.removals |= given.body() instanceof ChunkRemove && given.time() != null;
    boolean mayConflict =
        given.time() != null && given.key() != null && (log.removals || !given.onlyCreates());
    if (log.incomplete && !mayConflict) {
      return;
    }
    Change change = mayConflict ? given : new Change(given.body(), null);
    ChangeRun run = log.filling;
    if (run == null
        || run.changes().size() >= ROW_CHANGES
        || !run.writer().equals(writer.getId())) {
      storeFilling(context);
      run = new ChangeRun(writer.getId(), context.jobOf(writer), new ArrayList<>());
      log.filling = run;
    }
    run.changes().add(change);
    if (change.time() != null && log.tails == null) {
      log.tails = LogTails.from(log.rows, context.now());
    }
    count(log, change);
  }

  private static void count(Summary log, Change change) {
    if (change.body() instanceof ChunkOpen) {
      return;
    }
    log.changes++;
    if (change.body() instanceof RangeWrite write) {
      log.overwrites += write.getOffset() < log.furthest ? 1 : 0;
      log.furthest = Math.max(log.furthest, write.getOffset() + write.getLength());
    } else if (change.replaced() != ShortVersions.ABSENT || log.removals) {
      log.overwrites++;
    }
  }

  /** Adds a row that a renamed target hands over to the generation that the rename begins. */
  public static void takeOver(
      ProjectionContext context, String generation, long number, ChangeRun run) {
    context.rows().put(ROWS, generation + "/handed/" + hex(number), ChangeRow.of(run));
  }

  /** Ends a transaction. */
  public static void commit(ProjectionContext context) {
    Summary log = context.rows().get(SUMMARY);
    if (log == null || log.filling == null) {
      return;
    }
    storeFilling(context);
    ChangeCompaction.runIfDue(context, log);
    if (log.changes > MAX_CHANGES) {
      markIncomplete(context);
    }
  }

  private static void storeFilling(ProjectionContext context) {
    Summary log = context.rows().get(SUMMARY);
    if (log == null || log.filling == null) {
      return;
    }
    ChangeRun run = log.filling;
    log.filling = null;
    if (log.tails == null && addsToLastRow(context, log, run)) {
      return;
    }
    if (log.tails != null) {
      log.tails.add(log.rows, run.changes().size(), context.now());
    }
    context.rows().put(ROWS, idOf(context, log.rows++), ChangeRow.of(run));
  }

  /** A row of their own would cost several times what a few changes do. */
  private static boolean addsToLastRow(ProjectionContext context, Summary log, ChangeRun run) {
    if (log.rows == 0 || run.changes().size() > FEW_CHANGES) {
      return false;
    }
    String id = idOf(context, log.rows - 1);
    ChangeRow last = context.rows().get(ROWS, id);
    ChangeRow longer = last == null ? null : last.plus(run);
    if (longer != null) {
      context.rows().put(ROWS, id, longer);
    }
    return longer != null;
  }

  /**
   * The folded changes from a row on, until they would take about so many bytes in requests.
   *
   * @param from the last part's {@code next}, or null for the first
   */
  public static Part folded(ProjectionContext context, @Nullable String from, long maxBytes) {
    ChangeFold fold = new ChangeFold();
    String next =
        read(
            context,
            from,
            (id, run) -> {
              boolean fits = fold.keptBytes() < maxBytes;
              if (fits) {
                fold.add(run);
              }
              return fits;
            });
    return new Part(fold.result(), next);
  }

  /** Visits at least the rows of the last half minute, as far as they are history. */
  static void readRecent(ProjectionContext context, Consumer<ChangeRun> visitor) {
    LogTails tails = tailsOf(context);
    if (tails != null) {
      readFrom(context, Math.max(tails.recentRow(), tails.historyRow()), visitor);
    }
  }

  /** Visits the rows since {@link #endHistory}, or of very many the last. */
  static void readHistory(ProjectionContext context, Consumer<ChangeRun> visitor) {
    LogTails tails = tailsOf(context);
    if (tails != null) {
      readFrom(context, tails.historyRow(), visitor);
    }
  }

  /** What {@link #readHistory} takes, counted in changes. */
  static long historyEffort(ProjectionContext context) {
    LogTails tails = tailsOf(context);
    return tails == null ? 0 : tails.historyEffort();
  }

  /** Whether rows may soon leave the history unsearched. If so, the caller must search it now. */
  static boolean takeDueSearch(ProjectionContext context) {
    LogTails tails = tailsOf(context);
    if (tails == null || !tails.isSearchDue()) {
      return false;
    }
    Objects.requireNonNull(context.rows().edit(SUMMARY, Summary::new).tails).noteSearch();
    return true;
  }

  /** No later write or read can conflict with what the log has so far. */
  static void endHistory(ProjectionContext context) {
    if (tailsOf(context) != null) {
      Summary log = context.rows().edit(SUMMARY, Summary::new);
      log.tails = null;
      if (log.incomplete) {
        keepOnlyHistory(context, log);
      }
    }
  }

  private static @Nullable LogTails tailsOf(ProjectionContext context) {
    storeFilling(context);
    Summary log = context.rows().get(SUMMARY);
    return log == null ? null : log.tails;
  }

  private static void readFrom(ProjectionContext context, long row, Consumer<ChangeRun> visitor) {
    read(
        context,
        idOf(context, row),
        (id, run) -> {
          visitor.accept(run);
          return true;
        });
  }

  /** Returns the id of the first row that was not taken, or null if all were. */
  static @Nullable String read(
      ProjectionContext context, @Nullable String from, BiPredicate<String, ChangeRun> taker) {
    storeFilling(context);
    String all = prefix(context);
    String next = from == null ? all : from;
    for (long bytes = 0; next != null && bytes < MAX_READ_BYTES; bytes += READ_STEP_BYTES) {
      RowReader.Part<ChangeRow> part = context.rows().part(ROWS, all, next, READ_STEP_BYTES);
      for (var row : part.rows().entrySet()) {
        if (!taker.test(row.getKey(), row.getValue().unpack())) {
          return row.getKey();
        }
      }
      next = part.next();
    }
    return next;
  }

  /** Whether it has every write. */
  public static boolean isComplete(ProjectionContext context) {
    Summary log = context.rows().get(SUMMARY);
    return log == null || !log.incomplete;
  }

  /** Whether it has any digests. */
  public static boolean hasDigests(ProjectionContext context) {
    Summary log = context.rows().get(SUMMARY);
    if (log != null && (log.incomplete || log.changes > 0)) {
      return !log.incomplete;
    }
    String all = prefix(context);
    return !context.rows().part(ROWS, all, all, 1).rows().isEmpty();
  }

  /** From now on it keeps only the history in which conflicts are looked for. */
  public static void markIncomplete(ProjectionContext context) {
    if (isComplete(context)) {
      Summary log = context.rows().edit(SUMMARY, Summary::new);
      log.incomplete = true;
      keepOnlyHistory(context, log);
    }
  }

  static void keepOnlyHistory(ProjectionContext context, Summary log) {
    storeFilling(context);
    String first = idOf(context, log.tails == null ? log.rows : log.tails.historyRow());
    String all = prefix(context);
    context.rows().removeIf(ROWS, id -> !id.startsWith(all) || id.compareTo(first) < 0);
  }

  /** Forgets earlier generations, and keeps what was handed over to the current one. */
  public static void beginAnew(ProjectionContext context) {
    String all = prefix(context);
    context.rows().removeIf(ROWS, id -> !id.startsWith(all));
    context.rows().remove(SUMMARY);
  }

  public static void forget(ProjectionContext context) {
    context.rows().clear(ROWS);
    context.rows().remove(SUMMARY);
  }

  /** Release 0.1.0 kept the silent writers in the summary. */
  public static List<String> takeSilentWriters(ProjectionContext context) {
    Summary log = context.rows().get(SUMMARY);
    if (log == null || log.unheard.isEmpty()) {
      return List.of();
    }
    List<String> writers = List.copyOf(log.unheard);
    context.rows().edit(SUMMARY, Summary::new).unheard.clear();
    return writers;
  }

  private static String prefix(ProjectionContext context) {
    return TrackedTarget.of(context).generation() + "/";
  }

  /** These come after the handed rows, and after those that release 0.1.0 kept under "own". */
  static String idOf(ProjectionContext context, long row) {
    return prefix(context) + "w" + hex(row);
  }

  private static String hex(long number) {
    return HexFormat.of().toHexDigits(number);
  }
}
