package dev.chunkwatch.streams.state;

import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.Handover;
import dev.chunkwatch.avro.NodeChange;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.RenameTo;
import dev.chunkwatch.avro.Resize;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Act;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.state.Signal.Abandoned;
import dev.chunkwatch.streams.state.Signal.Gone;
import dev.chunkwatch.streams.state.Signal.Renewed;
import dev.chunkwatch.streams.state.Signal.Returned;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/** Keeps the digests of what was written to a target's present generation, in pages. */
public final class Digests implements Rule {
  private static final int PAGE_CHANGES = 2000;

  /** A stored page is rewritten to take more only while it is this small. */
  private static final int SMALL_PAGE = 64;

  /** Beyond this a generation's digests are given up, and its verdict says that none matched. */
  private static final long MOST_CHANGES = 5_000_000;

  private static final Table<Book> BOOK = new Table<>("digests", Book.class);

  /** By generation, then those that were handed over before its own, then number. */
  private static final Table<DigestPage> PAGES = new Table<>("digest-page", DigestPage.class);

  static final class Book {
    long pages;
    long changes;

    /** The offset of the record that began the last page. */
    long lastBegun;

    /** Whether a write may be missing, which would make a right file look wrong. */
    boolean spoilt;

    /** Writers on silent nodes. Until they are back, they may be writing unheard. */
    final Set<String> unheard = new TreeSet<>();
  }

  @Override
  public void register(Reactions reactions) {
    Reactions.Of target = reactions.of(Key.Kind.TARGET);
    target.onEvent(RangeWrite.class, Digests::add);
    target.onEvent(ChunkWrite.class, Digests::add);
    target.onEvent(Resize.class, Digests::add);
    target.onEvent(ChunkRemove.class, Digests::add);
    target.onEvent(Drop.class, (step, act) -> spoil(step));
    target.on(Signal.Disordered.class, (step, disordered) -> spoil(step));
    // A write is journalled after it is made, so a writer that was killed may have made one more.
    target.on(
        Abandoned.class,
        (step, abandoned) -> {
          if (!abandoned.ending().nodeLost()) {
            spoil(step);
          }
        });
    target.on(NodeChange.class, (step, change) -> noteSilence(step));
    target.on(
        Returned.class,
        (step, back) ->
            step.rows().edit(BOOK, Book::new).unheard.remove(back.session().writer.getId()));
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

  /** The present generation's pages, oldest first; none if they cannot be trusted. */
  static Collection<DigestPage> pages(Step step) {
    Book book = step.rows().get(BOOK);
    boolean spoilt = book != null && (book.spoilt || !book.unheard.isEmpty());
    return spoilt ? List.of() : step.rows().all(PAGES, Target.of(step).generation + "/").values();
  }

  private static void add(Step step, Act<?> act) {
    Book book = step.rows().edit(BOOK, Book::new);
    if (book.spoilt) {
      return;
    }
    if (++book.changes > MOST_CHANGES) {
      spoil(step);
      return;
    }
    Writer writer = act.writer();
    String id = idOf(Target.of(step).generation, "own", book.pages);
    DigestPage page = step.rows().get(PAGES, id);
    int room = book.lastBegun == step.offset() ? PAGE_CHANGES : SMALL_PAGE;
    if (page == null
        || page.getChanges().size() >= room
        || !page.getWriter().equals(writer.getId())) {
      id = idOf(Target.of(step).generation, "own", ++book.pages);
      page = new DigestPage(writer.getId(), writer.getJob(), new ArrayList<>());
      book.lastBegun = step.offset();
    }
    step.rows().put(PAGES, id, page).getChanges().add(act.body());
  }

  private static void noteSilence(Step step) {
    for (Session session : Session.all(step)) {
      if (session.lost) {
        step.rows().edit(BOOK, Book::new).unheard.add(session.writer.getId());
      }
    }
  }

  private static void spoil(Step step) {
    step.rows().edit(BOOK, Book::new).spoilt = true;
    step.rows().clear(PAGES);
  }

  private static void handOver(Step step, Act<RenameTo> act) {
    long number = 0;
    for (DigestPage page : pages(step)) {
      step.tell(Key.parse(act.body().getTarget()), new Handover(act.id(), number++, page));
    }
    forget(step);
  }

  /** Pages may come before or after the rename itself, so they name the generation it begins. */
  private static void takeOver(Step step, Handover handover) {
    String id = idOf(handover.getGeneration(), "handed", handover.getNumber());
    step.rows().put(PAGES, id, handover.getPage());
  }

  private static void beginAnew(Step step) {
    String current = Target.of(step).generation + "/";
    step.rows().removeIf(PAGES, id -> !id.startsWith(current));
    step.rows().remove(BOOK);
  }

  private static void forget(Step step) {
    step.rows().clear(PAGES);
    step.rows().remove(BOOK);
  }

  private static String idOf(String generation, String origin, long number) {
    return generation + "/" + origin + "/" + HexFormat.of().toHexDigits(number);
  }
}
