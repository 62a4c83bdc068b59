package dev.chunkwatch.streams.state;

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
import dev.chunkwatch.streams.engine.Act;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rows;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.state.Signal.Abandoned;
import dev.chunkwatch.streams.state.Signal.Gone;
import dev.chunkwatch.streams.state.Signal.Renewed;
import dev.chunkwatch.streams.state.Signal.Returned;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Keeps the digests of what was written to a target's present generation, in pages. */
public final class Digests implements Rule {
  private static final int PAGE_CHANGES = 2000;

  /** A stored page is rewritten to take more only while it is this small. */
  private static final int SMALL_PAGE = 64;

  /** Beyond this a generation's digests are given up, and its verdict says that none matched. */
  private static final long MAX_CHANGES = 12_000_000;

  /** Of pages that one step hands on. All else in the partition waits for it, alerts too. */
  private static final long BYTES_AT_ONCE = 8 << 20;

  /** Likewise for a rename, which cannot be spread over several steps. */
  private static final long BYTES_RENAMED = 32 << 20;

  private static final Table<Book> BOOK = new Table<>("digests", Book.class);

  /**
   * By generation, then those that were handed over before its own, then writer, then number. A
   * writer's last page has {@link #OPEN} for a number while it is small.
   */
  private static final Table<StoredPage> PAGES = new Table<>("digest-page", StoredPage.class);

  private static final Set<String> NODE_METADATA = Set.of("zarr.json", ".zarray", ".zgroup");

  private static final String OPEN = "open";

  static final class Book {
    long pages;
    long changes;

    /** How many open pages are stored. While there is none, no writer need look for its own. */
    long open;

    /** The latest writer's changes in this step, which are in no stored page yet. */
    transient @Nullable DigestPage filling;

    /** Whether a write may be missing, which would make a right file look wrong. */
    boolean spoilt;

    /** As release 0.1.0 stored them. They move to {@link UnheardWriters} in the next step. */
    final Set<String> unheard = new TreeSet<>();
  }

  @Override
  public void register(Reactions reactions) {
    Reactions.Of target = reactions.of(Key.Kind.TARGET);
    target.onEvent(RangeWrite.class, Digests::add);
    target.onEvent(ChunkWrite.class, Digests::add);
    target.onEvent(Resize.class, Digests::add);
    target.onEvent(ChunkRemove.class, Digests::remove);
    target.on(Step.Last.class, (step, last) -> putAway(step));
    target.on(Step.Last.class, (step, last) -> moveUnheardOut(step));
    target.onEvent(Drop.class, (step, act) -> spoil(step));
    target.on(Signal.Disordered.class, (step, disordered) -> spoil(step));
    target.on(
        Abandoned.class,
        (step, abandoned) -> {
          if (!abandoned.ending().nodeLost()) {
            hear(step, abandoned.session());
          }
        });
    target.on(Signal.Mended.class, (step, mended) -> giveUpOnUnheard(step));
    target.on(NodeChange.class, Digests::noteSilence);
    target.on(Returned.class, (step, back) -> hear(step, back.session()));
    target.on(Handover.class, Digests::takeOver);
    target.onEvent(RenameTo.class, Digests::handOver);
    target.on(Renewed.class, (step, renewed) -> beginAnew(step));
    target.on(
        Gone.class,
        (step, gone) -> {
          if (!gone.renamed() || gone.inUse()) {
            forget(step);
          }
        });
  }

  /** Whether the present generation's pages tell of every write. */
  static boolean areTrusted(Step step) {
    moveUnheardOut(step);
    Book book = step.rows().get(BOOK);
    return (book == null || !book.spoilt) && UnheardWriters.isEmpty(step);
  }

  /** Whether the present generation has any. */
  static boolean exist(Step step) {
    return !pages(step, null, 1).rows().isEmpty();
  }

  /**
   * As many of the present generation's pages as one step may hand on, each writer's oldest first.
   *
   * @param from the last part's {@code next}, or null for the first
   */
  static Rows.Part<StoredPage> pages(Step step, @Nullable String from) {
    return pages(step, from, BYTES_AT_ONCE);
  }

  private static Rows.Part<StoredPage> pages(Step step, @Nullable String from, long maxBytes) {
    putAway(step);
    String all = Target.of(step).generation + "/";
    return step.rows().part(PAGES, all, from == null ? all : from, maxBytes);
  }

  /**
   * A Zarr library deletes a chunk to write the fill value. What a tool such as rm deletes is lost,
   * and so is still looked for, unless its array is deleted too.
   */
  private static void remove(Step step, Act<ChunkRemove> act) {
    String key = act.body().getKey();
    String name = key.substring(key.lastIndexOf('/') + 1);
    String folder = key.substring(0, key.length() - name.length());
    if (!Programs.isCleaner(act.writer()) || name.isEmpty()) {
      add(step, act);
    } else if (NODE_METADATA.contains(name) && !folder.isEmpty()) {
      add(step, act.writer(), new ChunkRemove(folder, 0L, 0L));
    } else if (name.startsWith(".") || NODE_METADATA.contains(name)) {
      add(step, act);
    }
  }

  private static void add(Step step, Act<?> act) {
    add(step, act.writer(), act.body());
  }

  private static void add(Step step, Writer writer, Object change) {
    Book book = step.rows().edit(BOOK, Book::new);
    if (book.spoilt) {
      return;
    }
    if (++book.changes > MAX_CHANGES) {
      spoil(step);
      return;
    }
    DigestPage page = book.filling;
    if (page == null
        || page.getChanges().size() >= PAGE_CHANGES
        || !page.getWriter().equals(writer.getId())) {
      putAway(step);
      page = new DigestPage(writer.getId(), JobId.text(writer), new ArrayList<>());
      book.filling = page;
    }
    page.getChanges().add(change);
  }

  private static void putAway(Step step) {
    Book book = step.rows().get(BOOK);
    if (book == null || book.filling == null) {
      return;
    }
    DigestPage piece = book.filling;
    book.filling = null;
    String open = ownId(step, piece.getWriter(), OPEN);
    StoredPage page = book.open == 0 ? null : step.rows().get(PAGES, open);
    if (page == null) {
      page = new StoredPage();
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

  private static void noteSilence(Step step, NodeChange change) {
    for (Session session : Session.onNode(step, change.getNode())) {
      if (session.lost) {
        UnheardWriters.add(step, session.writer.getId());
      }
    }
  }

  private static void hear(Step step, Session session) {
    moveUnheardOut(step);
    UnheardWriters.remove(step, session.writer.getId());
  }

  /** Others have mended the target, so its silent writers count as killed. */
  private static void giveUpOnUnheard(Step step) {
    moveUnheardOut(step);
    if (!UnheardWriters.isEmpty(step)) {
      UnheardWriters.clear(step);
      Provenances.noteUnseenWrites(step);
    }
  }

  private static void moveUnheardOut(Step step) {
    Book book = step.rows().get(BOOK);
    if (book != null && !book.unheard.isEmpty()) {
      book.unheard.forEach(writer -> UnheardWriters.add(step, writer));
      step.rows().edit(BOOK, Book::new).unheard.clear();
    }
  }

  private static void spoil(Step step) {
    Book book = step.rows().edit(BOOK, Book::new);
    book.spoilt = true;
    book.filling = null;
    step.rows().clear(PAGES);
  }

  private static void handOver(Step step, Act<RenameTo> act) {
    Rows.Part<StoredPage> pages = pages(step, null, BYTES_RENAMED);
    // The new name may be checked at any moment, so it gets all of them at once or none.
    if (areTrusted(step) && pages.next() == null) {
      long number = 0;
      for (StoredPage page : pages.rows().values()) {
        Provenance provenance = number == 0 ? Provenances.current(step) : null;
        step.tell(
            Key.parse(act.body().getTarget()),
            new Handover(act.id(), number++, page.whole(), provenance));
      }
    }
    forget(step);
  }

  /** Pages may come before or after the rename itself, so they name the generation it begins. */
  private static void takeOver(Step step, Handover handover) {
    String id = handover.getGeneration() + "/handed/" + hex(handover.getNumber());
    step.rows().put(PAGES, id, new StoredPage().add(handover.getPage()));
  }

  private static void beginAnew(Step step) {
    String current = Target.of(step).generation + "/";
    step.rows().removeIf(PAGES, id -> !id.startsWith(current));
    step.rows().remove(BOOK);
    UnheardWriters.clear(step);
  }

  private static void forget(Step step) {
    step.rows().clear(PAGES);
    step.rows().remove(BOOK);
    UnheardWriters.clear(step);
    Provenances.forget(step);
  }

  private static String ownId(Step step, String writer, String number) {
    return Target.of(step).generation + "/own/" + writer + "/" + number;
  }

  private static String hex(long number) {
    return HexFormat.of().toHexDigits(number);
  }
}
