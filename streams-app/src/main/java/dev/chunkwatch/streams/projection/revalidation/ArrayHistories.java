package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.ArrayHistory;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Creator;
import dev.chunkwatch.avro.DataAction;
import dev.chunkwatch.avro.DataNote;
import dev.chunkwatch.avro.DatasetLayout;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.ShortVersions;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.file.CopiedTargets;
import dev.chunkwatch.streams.projection.file.FileTools;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Keeps what the revalidator needs besides digests to judge a gap: which run created each array,
 * and which NetCDF variables their creator left unfinished.
 */
public final class ArrayHistories implements Projection {
  private static final int MAX_ARRAYS = 256;
  private static final int MAX_NAME_LENGTH = 200;
  private static final Table<History> HISTORY = new Table<>("array-history", History.class);

  record Run(String job, String run) {
    static Run of(Writer writer) {
      return new Run(JobId.text(writer), writer.getRun());
    }

    Creator toRecord() {
      return new Creator(job, run);
    }
  }

  static final class History {
    /** The run that began the generation, unless another's array had no room in the map. */
    @Nullable Run creator;

    final Map<String, Run> laterCreators = new TreeMap<>();
    final Map<String, Long> unfinished = new TreeMap<>();

    /** Whether it was opened for an update, whose values nobody counts. */
    boolean updated;
  }

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.on(Signal.Replaced.class, (context, replaced) -> begin(context));
    target.onEvent(Open.class, (context, event) -> open(context, event.body()));
    target.onEvent(ChunkWrite.class, ArrayHistories::writeKey);
    target.onEvent(DatasetLayout.class, ArrayHistories::layOut);
    target.onEvent(DataNote.class, (context, event) -> note(context, event.body()));
    target.follow(HISTORY);
  }

  /** What a check request carries. A copy's gaps are not the work of the job that copied it. */
  static @Nullable ArrayHistory current(ProjectionContext context) {
    History history = context.rows().get(HISTORY);
    if (history == null || CopiedTargets.isCopy(context)) {
      return null;
    }
    Map<String, Creator> later = new TreeMap<>();
    history.laterCreators.forEach((array, run) -> later.put(array, run.toRecord()));
    return new ArrayHistory(
        history.creator == null ? null : history.creator.toRecord(),
        later,
        new TreeMap<>(history.unfinished));
  }

  private static void begin(ProjectionContext context) {
    TrackedTarget target = TrackedTarget.of(context);
    Writer writer = target.lastWriter();
    History history = new History();
    if (writer != null && target.seenWhole() && !FileTools.isCopier(writer)) {
      history.creator = Run.of(writer);
    }
    context.rows().put(HISTORY, history);
  }

  private static void open(ProjectionContext context, Open open) {
    History history = context.rows().get(HISTORY);
    if (open.getAccess() == Access.UPDATE && history != null && !history.updated) {
      history = context.rows().edit(HISTORY, History::new);
      history.updated = true;
      history.unfinished.clear();
    }
  }

  private static void note(ProjectionContext context, DataNote note) {
    History history =
        note.getAction() == DataAction.LEFT_UNFINISHED ? context.rows().get(HISTORY) : null;
    if (history != null && !history.updated && hasRoom(history.unfinished, note.getArray())) {
      context.rows().edit(HISTORY, History::new).unfinished.put(note.getArray(), note.getBytes());
    }
  }

  private static void writeKey(ProjectionContext context, WriterEvent<ChunkWrite> event) {
    String key = event.body().getKey();
    // Nearly every key is a chunk's, which ends in a digit.
    if (key.isEmpty() || Character.isDigit(key.charAt(key.length() - 1))) {
      return;
    }
    int slash = key.lastIndexOf('/');
    if (event.body().getReplaced() == ShortVersions.ABSENT
        && WriteDigests.NODE_METADATA.contains(key.substring(slash + 1))) {
      create(context, key.substring(0, Math.max(0, slash)), event.writer());
    }
  }

  private static void layOut(ProjectionContext context, WriterEvent<DatasetLayout> event) {
    if (event.body().getCreated()) {
      create(context, event.body().getPath().replaceFirst("^/", ""), event.writer());
    }
  }

  private static void create(ProjectionContext context, String array, Writer writer) {
    Run run = Run.of(writer);
    History known = context.rows().get(HISTORY);
    if (FileTools.isCopier(writer)
        || (known != null && run.equals(known.laterCreators.getOrDefault(array, known.creator)))) {
      return;
    }
    History history = context.rows().edit(HISTORY, History::new);
    if (history.laterCreators.containsKey(array) || hasRoom(history.laterCreators, array)) {
      history.laterCreators.put(array, run);
    } else {
      history.creator = null;
    }
  }

  private static boolean hasRoom(Map<String, ?> arrays, String name) {
    return arrays.size() < MAX_ARRAYS && name.length() <= MAX_NAME_LENGTH;
  }
}
