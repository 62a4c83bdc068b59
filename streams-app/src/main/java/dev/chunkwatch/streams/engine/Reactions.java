package dev.chunkwatch.streams.engine;

import dev.chunkwatch.schemas.Key;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Where a rule says what it reacts to. One rule's reactions run in the order it registered them.
 *
 * @param <C> the context of the rule's phase
 */
public final class Reactions<C extends RuleContext> {
  private final Function<Key.Kind, KeyHandlers> handlers;
  private final BiConsumer<KeyHandlers.Phases, BiConsumer<C, Object>> addToPhase;
  private final Function<KeyTransaction, C> context;

  /** Takes in a row that has followed a renamed target to its new key. */
  public interface Receiver<C, T> {
    void take(C context, String id, T row);
  }

  Reactions(
      Function<Key.Kind, KeyHandlers> handlers,
      BiConsumer<KeyHandlers.Phases, BiConsumer<C, Object>> addToPhase,
      Function<KeyTransaction, C> context) {
    this.handlers = handlers;
    this.addToPhase = addToPhase;
    this.context = context;
  }

  public ForKind of(Key.Kind kind) {
    return new ForKind(handlers.apply(kind));
  }

  /** The reactions under one kind of key. */
  public final class ForKind {
    private final KeyHandlers registered;

    private ForKind(KeyHandlers registered) {
      this.registered = registered;
    }

    /** Reacts to something that a writer did. Each event comes once, in its writer's order. */
    public <B> void onEvent(Class<B> type, BiConsumer<C, WriterEvent<B>> handler) {
      add(type, handler);
    }

    /** Reacts to any other record of the log, or to a signal. */
    public <M> void on(Class<M> type, BiConsumer<C, M> handler) {
      add(type, handler);
    }

    /**
     * Reacts to a timer. It may fire early, so the handler must check what is due. The name is
     * stored, and no other reaction under this kind of key may have it.
     */
    public void onTimer(String name, Consumer<C> handler) {
      if (registered.byTrigger.containsKey(name)) {
        throw new IllegalArgumentException("two rules have a timer named " + name);
      }
      add(name, (within, unused) -> handler.accept(within));
    }

    /**
     * Declares that a timer is for a chore, and is no time-out. It may then fire minutes late, an
     * outage may count towards it, and the partition needs no ticks while it runs.
     */
    public void declareChore(String timer) {
      registered.chores.add(timer);
    }

    /** Moves a table's rows to the new key when the target is renamed. */
    public <T> void follow(Table<T> table) {
      follow(table, (unused, row) -> row);
    }

    /** Moves them, and adjusts each on arrival. The new key has a {@code now()} of its own. */
    public <T> void follow(Table<T> table, BiFunction<C, T, T> adjust) {
      Receiver<KeyTransaction, T> storing =
          (within, id, row) -> within.rows.put(table, id, adjust.apply(context.apply(within), row));
      registered.following.put(table.name(), new FollowingTable<>(table, storing, false));
    }

    /** Sends a copy of them, for a receiver that merges it with what the new key knows. */
    public <T> void follow(Table<T> table, Receiver<C, T> receiver) {
      Receiver<KeyTransaction, T> merging =
          (within, id, row) -> receiver.take(context.apply(within), id, row);
      registered.following.put(table.name(), new FollowingTable<>(table, merging, true));
    }

    @SuppressWarnings("unchecked") // A message is dispatched by its class, or by its body's.
    private void add(Object trigger, BiConsumer<C, ?> handler) {
      addToPhase.accept(
          registered.byTrigger.computeIfAbsent(trigger, unused -> new KeyHandlers.Phases()),
          (BiConsumer<C, Object>) handler);
    }
  }
}
