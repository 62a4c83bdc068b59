package dev.chunkwatch.streams.projection.revalidation;

import static dev.chunkwatch.schemas.ShortVersions.ABSENT;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toList;

import dev.chunkwatch.avro.ChunkOpen;
import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.DataAction;
import dev.chunkwatch.avro.DataNote;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Handover;
import dev.chunkwatch.avro.NodeChange;
import dev.chunkwatch.avro.Provenance;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.RenameTo;
import dev.chunkwatch.avro.Resize;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EngineSignal;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.Signal.Abandoned;
import dev.chunkwatch.streams.projection.Signal.Gone;
import dev.chunkwatch.streams.projection.Signal.Replaced;
import dev.chunkwatch.streams.projection.Signal.Returned;
import dev.chunkwatch.streams.projection.content.Change;
import dev.chunkwatch.streams.projection.content.ChangeLog;
import dev.chunkwatch.streams.projection.content.ChangeRun;
import dev.chunkwatch.streams.projection.file.FileTools;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriteSession;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Writes the {@link ChangeLog}, and makes of it the pages of digests that a check compares. */
public final class WriteDigests implements Projection {
  private static final int PAGE_CHANGES = 2000;
  private static final int PAGE_BYTES = 256 << 10;

  /** The pages that one transaction sends. All else in the partition waits for it, alerts too. */
  private static final long MAX_BYTES_AT_ONCE = 8 << 20;

  /** The same for a rename, which cannot be spread over several transactions. */
  private static final long MAX_BYTES_RENAMED = 32 << 20;

  /** By writer: those whose writes a restore may have undone. */
  private static final Table<Boolean> UNDONE = new Table<>("digests-undone", Boolean.class);

  static final Set<String> NODE_METADATA = Set.of("zarr.json", ".zarray", ".zgroup");

  /** Some pages, and where in the log to go on from, or null at its end. */
  record Pages(List<DigestPage> pages, @Nullable String next) {}

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(RangeWrite.class, WriteDigests::add);
    target.onEvent(ChunkWrite.class, WriteDigests::add);
    target.onEvent(ChunkOpen.class, WriteDigests::add);
    target.onEvent(Resize.class, WriteDigests::add);
    target.onEvent(ChunkRemove.class, WriteDigests::remove);
    target.onEvent(DataNote.class, WriteDigests::fill);
    target.on(EngineSignal.BeforeCommit.class, (context, end) -> ChangeLog.commit(context));
    target.on(EngineSignal.Begin.class, (context, begin) -> migrate(context));
    target.onEvent(Drop.class, (context, event) -> ChangeLog.markIncomplete(context));
    target.on(
        Signal.WritesUncertain.class, (context, uncertain) -> ChangeLog.markIncomplete(context));
    target.on(
        Signal.WritesUndone.class,
        (context, undone) -> context.rows().put(UNDONE, undone.writer(), true));
    target.on(
        Abandoned.class,
        (context, abandoned) -> {
          if (!abandoned.ending().nodeLost()) {
            endSilence(context, abandoned.session());
          }
        });
    target.on(Signal.Repaired.class, (context, repaired) -> giveUpOnSilentWriters(context));
    target.on(NodeChange.class, WriteDigests::noteSilence);
    target.on(Returned.class, (context, back) -> endSilence(context, back.session()));
    target.on(Handover.class, WriteDigests::takeOver);
    target.onEvent(RenameTo.class, WriteDigests::handOver);
    target.on(Replaced.class, (context, replaced) -> beginAnew(context));
    target.on(
        Gone.class,
        (context, gone) -> {
          if (!gone.renamed() || gone.inUse()) {
            forget(context);
          }
        });
  }

  /** Whether the current generation's pages cover every write. */
  static boolean areComplete(ProjectionContext context) {
    return ChangeLog.isComplete(context) && SilentWriters.isEmpty(context);
  }

  /**
   * As many of the current generation's pages as one transaction may send, each writer's oldest
   * first.
   *
   * @param from the last part's {@code next}, or null for the first
   */
  static Pages pages(ProjectionContext context, @Nullable String from) {
    return pages(context, from, MAX_BYTES_AT_ONCE);
  }

  private static Pages pages(ProjectionContext context, @Nullable String from, long maxBytes) {
    ChangeLog.Part part = ChangeLog.folded(context, from, maxBytes);
    Map<String, List<ChangeRun>> byWriter =
        part.runs().stream().collect(groupingBy(ChangeRun::writer, TreeMap::new, toList()));
    List<DigestPage> pages = new ArrayList<>();
    byWriter.forEach(
        (writer, runs) -> addPages(pages, runs, context.rows().get(UNDONE, writer) != null));
    return new Pages(pages, part.next());
  }

  /**
   * A write that may be undone keeps its range without a digest, so that earlier writers' digests
   * are still compared everywhere else.
   */
  private static void addPages(List<DigestPage> pages, List<ChangeRun> runs, boolean undone) {
    List<Object> page = new ArrayList<>();
    int bytes = 0;
    for (ChangeRun run : runs) {
      for (Change change : run.changes()) {
        if (change.byCleaner()) {
          continue;
        }
        if (page.size() == PAGE_CHANGES || bytes >= PAGE_BYTES) {
          page = new ArrayList<>();
          bytes = 0;
        }
        if (page.isEmpty()) {
          pages.add(new DigestPage(run.writer(), run.job(), page));
        }
        page.add(
            undone && change.body() instanceof RangeWrite write
                ? new RangeWrite(write.getOffset(), write.getLength(), null, false)
                : change.body());
        bytes += change.requestBytes();
      }
    }
  }

  /**
   * A Zarr library deletes a chunk to write the fill value. What a tool such as rm deletes is lost,
   * and so is still looked for, unless its array is deleted too.
   */
  private static void remove(ProjectionContext context, WriterEvent<ChunkRemove> event) {
    String key = event.body().getKey();
    String name = key.substring(key.lastIndexOf('/') + 1);
    String folder = key.substring(0, key.length() - name.length());
    boolean isChunk = !name.isEmpty() && !name.startsWith(".") && !NODE_METADATA.contains(name);
    if (NODE_METADATA.contains(name) && !folder.isEmpty()) {
      add(context, event, new Change(new ChunkRemove(folder, 0L, 0L), event.moment()));
    } else {
      boolean byCleaner = isChunk && FileTools.isCleaner(event.writer());
      add(context, event, new Change(event.body(), event.moment(), byCleaner));
    }
  }

  /** Writing the fill value to a chunk that is not stored removes nothing, but means the same. */
  private static void fill(ProjectionContext context, WriterEvent<DataNote> event) {
    if (event.body().getAction() == DataAction.CHUNK_FILLED) {
      add(
          context,
          event,
          new Change(new ChunkRemove(event.body().getArray(), ABSENT, ABSENT), null));
    }
  }

  private static void add(ProjectionContext context, WriterEvent<?> event) {
    add(context, event, new Change(event.body(), event.moment()));
  }

  private static void add(ProjectionContext context, WriterEvent<?> event, Change change) {
    if (!TrackedTarget.isOfEarlierGeneration(context, event)) {
      ChangeLog.add(context, event.writer(), change);
    }
  }

  private static void noteSilence(ProjectionContext context, NodeChange change) {
    for (WriteSession session : WriteSession.onNode(context, change.getNode())) {
      if (session.lost()) {
        SilentWriters.add(context, session.writer.getId());
      }
    }
  }

  private static void endSilence(ProjectionContext context, WriteSession session) {

    SilentWriters.remove(context, session.writer.getId());
  }

  /** Others have repaired the target, so its silent writers count as killed. */
  private static void giveUpOnSilentWriters(ProjectionContext context) {

    if (!SilentWriters.isEmpty(context)) {
      SilentWriters.clear(context);
      Provenances.noteUnseenWrites(context);
    }
  }

  private static void migrate(ProjectionContext context) {
    ChangeLog.takeSilentWriters(context).forEach(writer -> SilentWriters.add(context, writer));
  }

  private static void handOver(ProjectionContext context, WriterEvent<RenameTo> event) {
    if (TrackedTarget.of(context).exists()) {
      // It holds another user's work, so the rename has not moved its state.
      return;
    }
    Pages pages = pages(context, null, MAX_BYTES_RENAMED);
    // The new name may be checked at any moment, so it gets all of them at once or none.
    if (areComplete(context) && pages.next() == null) {
      long number = 0;
      for (DigestPage page : pages.pages()) {
        Provenance provenance = number == 0 ? Provenances.current(context) : null;
        context.tell(
            Key.parse(event.body().getTarget()),
            new Handover(event.id(), number++, page, provenance));
      }
    }
    forget(context);
  }

  /** Pages may come before or after the rename itself, so they name the generation it begins. */
  private static void takeOver(ProjectionContext context, Handover handover) {
    DigestPage page = handover.getPage();
    List<Change> changes = page.getChanges().stream().map(body -> new Change(body, null)).toList();
    ChangeLog.takeOver(
        context,
        handover.getGeneration(),
        handover.getNumber(),
        new ChangeRun(page.getWriter(), page.getJob(), changes));
  }

  private static void beginAnew(ProjectionContext context) {
    ChangeLog.beginAnew(context);
    context.rows().clear(UNDONE);
    SilentWriters.clear(context);
  }

  private static void forget(ProjectionContext context) {
    ChangeLog.forget(context);
    context.rows().clear(UNDONE);
    SilentWriters.clear(context);
    Provenances.forget(context);
  }
}
