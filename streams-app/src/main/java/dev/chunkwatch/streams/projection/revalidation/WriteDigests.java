package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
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
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rows;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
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
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Keeps the digests of what was written to a target's present generation, in pages. */
public final class WriteDigests implements Rule {
  private static final int PAGE_CHANGES = 2000;

  /** A stored page is rewritten to take more only while it is this small. */
  private static final int SMALL_PAGE = 64;

  /** Beyond this a generation's digests are given up, and its verdict says that none matched. */
  private static final long MAX_CHANGES = 12_000_000;

  /** Of pages that one step hands on. All else in the partition waits for it, alerts too. */
  private static final long MAX_BYTES_AT_ONCE = 8 << 20;

  /** Likewise for a rename, which cannot be spread over several steps. */
  private static final long MAX_BYTES_RENAMED = 32 << 20;

  private static final Table<DigestLog> LOG = new Table<>("digests", DigestLog.class);

  /**
   * By generation, then those that were handed over before its own, then writer, then number. A
   * writer's last page has {@link #OPEN} for a number while it is small.
   */
  private static final Table<StoredDigestPage> PAGES =
      new Table<>("digest-page", StoredDigestPage.class);

  private static final Set<String> NODE_METADATA = Set.of("zarr.json", ".zarray", ".zgroup");

  private static final String OPEN = "open";

  static final class DigestLog {
    long pages;
    long changes;

    /** How many open pages are stored. While there is none, no writer need look for its own. */
    long open;

    /** The latest writer's changes in this step, which are in no stored page yet. */
    transient @Nullable DigestPage filling;

    /** Whether a write may be missing, which would make a right file look wrong. */
    boolean spoilt;

    /** As release 0.1.0 stored them. They move to {@link SilentWriters} in the next step. */
    final Set<String> unheard = new TreeSet<>();
  }

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.onEvent(RangeWrite.class, WriteDigests::add);
    target.onEvent(ChunkWrite.class, WriteDigests::add);
    target.onEvent(Resize.class, WriteDigests::add);
    target.onEvent(ChunkRemove.class, WriteDigests::remove);
    target.on(RuleContext.Last.class, (step, last) -> storeFilledPage(step));
    target.on(RuleContext.Last.class, (step, last) -> moveUnheardOut(step));
    target.onEvent(Drop.class, (step, act) -> markIncomplete(step));
    target.on(Signal.WritesUncertain.class, (step, disordered) -> markIncomplete(step));
    target.on(
        Abandoned.class,
        (step, abandoned) -> {
          if (!abandoned.ending().nodeLost()) {
            endSilence(step, abandoned.session());
          }
        });
    target.on(Signal.Repaired.class, (step, mended) -> giveUpOnSilentWriters(step));
    target.on(NodeChange.class, WriteDigests::noteSilence);
    target.on(Returned.class, (step, back) -> endSilence(step, back.session()));
    target.on(Handover.class, WriteDigests::takeOver);
    target.onEvent(RenameTo.class, WriteDigests::handOver);
    target.on(Replaced.class, (step, renewed) -> beginAnew(step));
    target.on(
        Gone.class,
        (step, gone) -> {
          if (!gone.renamed() || gone.inUse()) {
            forget(step);
          }
        });
  }

  /** Whether the present generation's pages tell of every write. */
  static boolean areComplete(RuleContext step) {
    moveUnheardOut(step);
    DigestLog book = step.rows().get(LOG);
    return (book == null || !book.spoilt) && SilentWriters.isEmpty(step);
  }

  /** Whether the present generation has any. */
  static boolean exist(RuleContext step) {
    return !pages(step, null, 1).rows().isEmpty();
  }

  /**
   * As many of the present generation's pages as one step may hand on, each writer's oldest first.
   *
   * @param from the last part's {@code next}, or null for the first
   */
  static Rows.Part<StoredDigestPage> pages(RuleContext step, @Nullable String from) {
    return pages(step, from, MAX_BYTES_AT_ONCE);
  }

  private static Rows.Part<StoredDigestPage> pages(
      RuleContext step, @Nullable String from, long maxBytes) {
    storeFilledPage(step);
    String all = TrackedTarget.of(step).generation + "/";
    return step.rows().part(PAGES, all, from == null ? all : from, maxBytes);
  }

  /**
   * A Zarr library deletes a chunk to write the fill value. What a tool such as rm deletes is lost,
   * and so is still looked for, unless its array is deleted too.
   */
  private static void remove(RuleContext step, WriterEvent<ChunkRemove> act) {
    String key = act.body().getKey();
    String name = key.substring(key.lastIndexOf('/') + 1);
    String folder = key.substring(0, key.length() - name.length());
    if (!FileTools.isCleaner(act.writer()) || name.isEmpty()) {
      add(step, act);
    } else if (NODE_METADATA.contains(name) && !folder.isEmpty()) {
      add(step, act.writer(), new ChunkRemove(folder, 0L, 0L));
    } else if (name.startsWith(".") || NODE_METADATA.contains(name)) {
      add(step, act);
    }
  }

  private static void add(RuleContext step, WriterEvent<?> act) {
    add(step, act.writer(), act.body());
  }

  private static void add(RuleContext step, Writer writer, Object change) {
    DigestLog book = step.rows().edit(LOG, DigestLog::new);
    if (book.spoilt) {
      return;
    }
    if (++book.changes > MAX_CHANGES) {
      markIncomplete(step);
      return;
    }
    DigestPage page = book.filling;
    if (page == null
        || page.getChanges().size() >= PAGE_CHANGES
        || !page.getWriter().equals(writer.getId())) {
      storeFilledPage(step);
      page = new DigestPage(writer.getId(), JobId.text(writer), new ArrayList<>());
      book.filling = page;
    }
    page.getChanges().add(change);
  }

  private static void storeFilledPage(RuleContext step) {
    DigestLog book = step.rows().get(LOG);
    if (book == null || book.filling == null) {
      return;
    }
    DigestPage piece = book.filling;
    book.filling = null;
    String open = ownId(step, piece.getWriter(), OPEN);
    StoredDigestPage page = book.open == 0 ? null : step.rows().get(PAGES, open);
    if (page == null) {
      page = new StoredDigestPage();
    } else {
      step.rows().remove(PAGES, open);
      book.open--;
    }
    if (page.add(piece).changes() < SMALL_PAGE) {
      step.rows().put(PAGES, open, page);
      book.open++;
    } else {
      step.rows().put(PAGES, ownId(step, piece.getWriter(), hex(book.pages++)), page);
    }
  }

  private static void noteSilence(RuleContext step, NodeChange change) {
    for (WriteSession session : WriteSession.onNode(step, change.getNode())) {
      if (session.lost) {
        SilentWriters.add(step, session.writer.getId());
      }
    }
  }

  private static void endSilence(RuleContext step, WriteSession session) {
    moveUnheardOut(step);
    SilentWriters.remove(step, session.writer.getId());
  }

  /** Others have mended the target, so its silent writers count as killed. */
  private static void giveUpOnSilentWriters(RuleContext step) {
    moveUnheardOut(step);
    if (!SilentWriters.isEmpty(step)) {
      SilentWriters.clear(step);
      Provenances.noteUnseenWrites(step);
    }
  }

  private static void moveUnheardOut(RuleContext step) {
    DigestLog book = step.rows().get(LOG);
    if (book != null && !book.unheard.isEmpty()) {
      book.unheard.forEach(writer -> SilentWriters.add(step, writer));
      step.rows().edit(LOG, DigestLog::new).unheard.clear();
    }
  }

  private static void markIncomplete(RuleContext step) {
    DigestLog book = step.rows().edit(LOG, DigestLog::new);
    book.spoilt = true;
    book.filling = null;
    step.rows().clear(PAGES);
  }

  private static void handOver(RuleContext step, WriterEvent<RenameTo> act) {
    Rows.Part<StoredDigestPage> pages = pages(step, null, MAX_BYTES_RENAMED);
    // The new name may be checked at any moment, so it gets all of them at once or none.
    if (areComplete(step) && pages.next() == null) {
      long number = 0;
      for (StoredDigestPage page : pages.rows().values()) {
        Provenance provenance = number == 0 ? Provenances.current(step) : null;
        step.tell(
            Key.parse(act.body().getTarget()),
            new Handover(act.id(), number++, page.whole(), provenance));
      }
    }
    forget(step);
  }

  /** Pages may come before or after the rename itself, so they name the generation it begins. */
  private static void takeOver(RuleContext step, Handover handover) {
    String id = handover.getGeneration() + "/handed/" + hex(handover.getNumber());
    step.rows().put(PAGES, id, new StoredDigestPage().add(handover.getPage()));
  }

  private static void beginAnew(RuleContext step) {
    String current = TrackedTarget.of(step).generation + "/";
    step.rows().removeIf(PAGES, id -> !id.startsWith(current));
    step.rows().remove(LOG);
    SilentWriters.clear(step);
  }

  private static void forget(RuleContext step) {
    step.rows().clear(PAGES);
    step.rows().remove(LOG);
    SilentWriters.clear(step);
    Provenances.forget(step);
  }

  private static String ownId(RuleContext step, String writer, String number) {
    return TrackedTarget.of(step).generation + "/own/" + writer + "/" + number;
  }

  private static String hex(long number) {
    return HexFormat.of().toHexDigits(number);
  }
}
