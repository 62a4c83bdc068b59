package dev.chunkwatch.streams.engine;

import dev.chunkwatch.schemas.Key;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One partition's timers, stored in the order they are due. */
final class TimerIndex {
  /** Sorts before every key of the log. */
  private static final String PREFIX = "\1timer\0";

  private static final byte[] PRESENT = {1};

  private final PartitionStore store;
  private final Consumer<Timer> whenAdded;

  /** The last answer of {@link #firstDue}, while it holds. Every record during a rest asks. */
  private @Nullable First first;

  private record First(long from, long to, long due) {}

  record Timer(long due, Key key, String name) {}

  TimerIndex(PartitionStore store, Consumer<Timer> whenAdded) {
    this.whenAdded = whenAdded;
    this.store = store;
  }

  void add(Timer timer) {
    store.put(nameOf(timer), PRESENT);
    noteChange(timer);
    whenAdded.accept(timer);
  }

  void remove(Timer timer) {
    store.delete(nameOf(timer));
    noteChange(timer);
  }

  /** Those due after {@code from}, up to and including {@code to}. */
  List<Timer> between(long from, long to) {
    List<Timer> timers = new ArrayList<>();
    visit(from, to, timers::add);
    return timers;
  }

  /** When the first of those is due, or else {@code to}. */
  long firstDue(long from, long to) {
    if (first == null || first.from() != from || first.to() != to) {
      first = new First(from, to, firstDue(from, to, timer -> true));
    }
    return first.due();
  }

  /** When the first of those that match is due, or else {@code to}. */
  long firstDue(long from, long to, Predicate<Timer> matches) {
    long[] due = {to};
    visit(
        from,
        to,
        timer -> {
          boolean found = matches.test(timer);
          due[0] = found ? timer.due() : to;
          return !found;
        });
    return due[0];
  }

  private void noteChange(Timer timer) {
    if (first != null && timer.due() <= first.due()) {
      first = null;
    }
  }

  private void visit(long from, long to, Predicate<Timer> goesOn) {
    store.scan(
        dueAt(from + 1),
        dueAt(to + 1),
        (name, unused) -> {
          String[] parts = name.split("\0", -1);
          return goesOn.test(
              new Timer(HexFormat.fromHexDigitsToLong(parts[1]), Key.parse(parts[2]), parts[3]));
        });
  }

  private static String nameOf(Timer timer) {
    return dueAt(timer.due()) + "\0" + timer.key() + "\0" + timer.name();
  }

  private static String dueAt(long time) {
    return PREFIX + HexFormat.of().toHexDigits(time);
  }
}
