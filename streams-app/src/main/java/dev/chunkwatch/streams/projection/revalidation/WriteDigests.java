package dev.chunkwatch.streams.projection.revalidation;

import com.fasterxml.jackson.annotation.JsonProperty;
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
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EngineSignal;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.RowReader;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.Signal.Abandoned;
import dev.chunkwatch.streams.projection.Signal.Gone;
import dev.chunkwatch.streams.projection.Signal.Replaced;
import dev.chunkwatch.streams.projection.Signal.Returned;
import dev.chunkwatch.streams.projection.file.FileTools;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.file.WriteSession;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Keeps the digests of what was written to a target's current generation, in pages. */
public final class WriteDigests implements Projection {
  private static final int PAGE_CHANGES = 2000;

  /** A stored page is rewritten to take more only while it is this small. */
  private static final int SMALL_PAGE = 64;

  /** Beyond this a generation's digests are dropped, and its verdict says that none matched. */
  private static final long MAX_CHANGES = 12_000_000;

  /** The pages that one transaction sends. All else in the partition waits for it, alerts too. */
  private static final long MAX_BYTES_AT_ONCE = 8 << 20;

  /** The same for a rename, which cannot be spread over several transactions. */
  private static final long MAX_BYTES_RENAMED = 32 << 20;

  private static final Table<DigestLog> LOG = new Table<>("digests", DigestLog.class);

  /**
   * By generation, then those that were handed over before its own, then writer, then number. A
   * writer's last page has {@link #OPEN} for a number while it is small.
   */
  private static final Table<StoredDigestPage> PAGES =
      new Table<>("digest-page", StoredDigestPage.class);

  /** By writer: those whose writes a restore may have undone. */
  private static final Table<Boolean> UNDONE = new Table<>("digests-undone", Boolean.class);

  /** The version of a file that is not there. */
  static final long ABSENT = 1;

  static final Set<String> NODE_METADATA = Set.of("zarr.json", ".zarray", ".zgroup");

  private static final String OPEN = "open";

  static final class DigestLog {
    long pages;
    long changes;

    /** How many open pages are stored. While there is none, no writer need look for its own. */
    long open;

    /** The latest writer's changes in this transaction, which are in no stored page yet. */
    transient @Nullable DigestPage filling;

    /** Whether a write may be missing, which would make a right file look wrong. */
    @JsonProperty("spoilt")
    boolean incomplete;

    /** Only for {@link WriteDigests#migrate}. */
    final Set<String> unheard = new TreeSet<>();
  }

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(RangeWrite.class, WriteDigests::add);
    target.onEvent(ChunkWrite.class, WriteDigests::add);
    target.onEvent(Resize.class, WriteDigests::add);
    target.onEvent(ChunkRemove.class, WriteDigests::remove);
    target.onEvent(DataNote.class, WriteDigests::fill);
    target.on(EngineSignal.BeforeCommit.class, (context, end) -> storeFilledPage(context));
    target.on(EngineSignal.Begin.class, (context, begin) -> migrate(context));
    target.onEvent(Drop.class, (context, event) -> markIncomplete(context));
    target.on(Signal.WritesUncertain.class, (context, uncertain) -> markIncomplete(context));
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

    DigestLog log = context.rows().get(LOG);
    return (log == null || !log.incomplete) && SilentWriters.isEmpty(context);
  }

  /** Whether the current generation has any. */
  static boolean exist(ProjectionContext context) {
    return !pages(context, null, 1).rows().isEmpty();
  }

  /**
   * As many of the current generation's pages as one transaction may send, each writer's oldest
   * first.
   *
   * @param from the last part's {@code next}, or null for the first
   */
  static RowReader.Part<StoredDigestPage> pages(ProjectionContext context, @Nullable String from) {
    return pages(context, from, MAX_BYTES_AT_ONCE);
  }

  private static RowReader.Part<StoredDigestPage> pages(
      ProjectionContext context, @Nullable String from, long maxBytes) {
    storeFilledPage(context);
    String all = TrackedTarget.of(context).generation() + "/";
    return context.rows().part(PAGES, all, from == null ? all : from, maxBytes);
  }

  /**
   * A page as a check must see it. A write that may be undone keeps its range without a digest, so
   * that earlier writers' digests are still compared everywhere else.
   */
  static DigestPage toCompare(ProjectionContext context, StoredDigestPage stored) {
    DigestPage page = stored.whole();
    if (context.rows().get(UNDONE, page.getWriter()) == null) {
      return page;
    }
    List<Object> changes = new ArrayList<>(page.getChanges());
    changes.replaceAll(
        change ->
            change instanceof RangeWrite write
                ? new RangeWrite(write.getOffset(), write.getLength(), null, false)
                : change);
    return new DigestPage(page.getWriter(), page.getJob(), changes);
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
      add(context, event.writer(), new ChunkRemove(folder, 0L, 0L));
    } else if (!isChunk || !FileTools.isCleaner(event.writer())) {
      add(context, event);
    }
  }

  /** Writing the fill value to a chunk that is not stored removes nothing, but means the same. */
  private static void fill(ProjectionContext context, WriterEvent<DataNote> event) {
    if (event.body().getAction() == DataAction.CHUNK_FILLED) {
      add(context, event.writer(), new ChunkRemove(event.body().getArray(), ABSENT, ABSENT));
    }
  }

  private static void add(ProjectionContext context, WriterEvent<?> event) {
    add(context, event.writer(), event.body());
  }

  private static void add(ProjectionContext context, Writer writer, Object change) {
    DigestLog log = context.rows().edit(LOG, DigestLog::new);
    if (log.incomplete) {
      return;
    }
    if (++log.changes > MAX_CHANGES) {
      markIncomplete(context);
      return;
    }
    DigestPage page = log.filling;
    if (page == null
        || page.getChanges().size() >= PAGE_CHANGES
        || !page.getWriter().equals(writer.getId())) {
      storeFilledPage(context);
      page = new DigestPage(writer.getId(), JobId.text(writer), new ArrayList<>());
      log.filling = page;
    }
    page.getChanges().add(change);
  }

  private static void storeFilledPage(ProjectionContext context) {
    DigestLog log = context.rows().get(LOG);
    if (log == null || log.filling == null) {
      return;
    }
    DigestPage piece = log.filling;
    log.filling = null;
    String open = ownId(context, piece.getWriter(), OPEN);
    StoredDigestPage page = log.open == 0 ? null : context.rows().get(PAGES, open);
    if (page == null) {
      page = new StoredDigestPage();
    } else {
      context.rows().remove(PAGES, open);
      log.open--;
    }
    if (page.add(piece).changes() < SMALL_PAGE) {
      context.rows().put(PAGES, open, page);
      log.open++;
    } else {
      context.rows().put(PAGES, ownId(context, piece.getWriter(), hex(log.pages++)), page);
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

  /** Release 0.1.0 kept the silent writers inside the log's own row. */
  private static void migrate(ProjectionContext context) {
    DigestLog log = context.rows().get(LOG);
    if (log != null && !log.unheard.isEmpty()) {
      log.unheard.forEach(writer -> SilentWriters.add(context, writer));
      context.rows().edit(LOG, DigestLog::new).unheard.clear();
    }
  }

  private static void markIncomplete(ProjectionContext context) {
    DigestLog log = context.rows().edit(LOG, DigestLog::new);
    log.incomplete = true;
    log.filling = null;
    context.rows().clear(PAGES);
  }

  private static void handOver(ProjectionContext context, WriterEvent<RenameTo> event) {
    if (TrackedTarget.of(context).exists()) {
      // It holds another user's work, so the rename has not moved its state.
      return;
    }
    RowReader.Part<StoredDigestPage> pages = pages(context, null, MAX_BYTES_RENAMED);
    // The new name may be checked at any moment, so it gets all of them at once or none.
    if (areComplete(context) && pages.next() == null) {
      long number = 0;
      for (StoredDigestPage page : pages.rows().values()) {
        Provenance provenance = number == 0 ? Provenances.current(context) : null;
        context.tell(
            Key.parse(event.body().getTarget()),
            new Handover(event.id(), number++, toCompare(context, page), provenance));
      }
    }
    forget(context);
  }

  /** Pages may come before or after the rename itself, so they name the generation it begins. */
  private static void takeOver(ProjectionContext context, Handover handover) {
    String id = handover.getGeneration() + "/handed/" + hex(handover.getNumber());
    context.rows().put(PAGES, id, new StoredDigestPage().add(handover.getPage()));
  }

  private static void beginAnew(ProjectionContext context) {
    String current = TrackedTarget.of(context).generation() + "/";
    context.rows().removeIf(PAGES, id -> !id.startsWith(current));
    context.rows().clear(UNDONE);
    context.rows().remove(LOG);
    SilentWriters.clear(context);
  }

  private static void forget(ProjectionContext context) {
    context.rows().clear(PAGES);
    context.rows().clear(UNDONE);
    context.rows().remove(LOG);
    SilentWriters.clear(context);
    Provenances.forget(context);
  }

  private static String ownId(ProjectionContext context, String writer, String number) {
    return TrackedTarget.of(context).generation() + "/own/" + writer + "/" + number;
  }

  private static String hex(long number) {
    return HexFormat.of().toHexDigits(number);
  }
}
