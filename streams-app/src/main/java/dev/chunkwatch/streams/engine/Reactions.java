package dev.chunkwatch.streams.engine;

import dev.chunkwatch.avro.Batch;
import dev.chunkwatch.schemas.Key;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.BiPredicate;
import java.util.function.Consumer;

/** What rules react to, by the kind of key. Reactions run in the order they were registered. */
public final class Reactions {
  private final Map<Key.Kind, ForKind> byKind = new EnumMap<>(Key.Kind.class);

  Reactions() {
    for (Key.Kind kind : Key.Kind.values()) {
      byKind.put(kind, new ForKind());
    }
  }

  public ForKind of(Key.Kind kind) {
    return Objects.requireNonNull(byKind.get(kind));
  }

  /** The reactions under one kind of key. */
  public static final class ForKind {
    private final Map<Object, List<BiConsumer<RuleContext, Object>>> handlers = new HashMap<>();

    private final List<BiPredicate<RuleContext, Batch>> conditions = new ArrayList<>();
    private final List<BiPredicate<RuleContext, WriterEvent<?>>> diversions = new ArrayList<>();

    /** By the table's name. */
    final Map<String, FollowingTable<?>> following = new LinkedHashMap<>();

    private ForKind() {}

    /** Keeps from every rule each event for which the diversion returns true. */
    public void divert(BiPredicate<RuleContext, WriterEvent<?>> diversion) {
      diversions.add(diversion);
    }

    /** Has a table's rows move to the new key of a renamed target. */
    public <T> void follow(Table<T> table) {
      follow(table, (step, row) -> row);
    }

    /** Likewise, and each is adjusted as it arrives. */
    public <T> void follow(Table<T> table, BiFunction<RuleContext, T, T> adjust) {
      FollowingTable.Receiver<T> storing =
          (step, id, row) -> step.rows().put(table, id, adjust.apply(step, row));
      following.put(table.name(), new FollowingTable<>(table, storing, false));
    }

    /** Has a copy of them go there, for a receiver that merges it with what that key knows. */
    public <T> void follow(Table<T> table, FollowingTable.Receiver<T> receiver) {
      following.put(table.name(), new FollowingTable<>(table, receiver, true));
    }

    /** Keeps from every rule the events of a batch that does not meet a condition. */
    public void admit(BiPredicate<RuleContext, Batch> condition) {
      conditions.add(condition);
    }

    /** To something that a writer did. Each event comes once, in its writer's order. */
    @SuppressWarnings("unchecked") // Step.dispatch files an act under its body's class.
    public <B> void onEvent(Class<B> type, BiConsumer<RuleContext, WriterEvent<B>> handler) {
      add(type, (step, act) -> handler.accept(step, (WriterEvent<B>) act));
    }

    /** To any other record of the log, or to a {@link RuleContext#signal} of another rule. */
    public <M> void on(Class<M> type, BiConsumer<RuleContext, M> handler) {
      add(type, (step, message) -> handler.accept(step, type.cast(message)));
    }

    /** To a timer. It may come early, so the handler checks for itself what is due. */
    public void onTimer(String name, Consumer<RuleContext> handler) {
      add(name, (step, unused) -> handler.accept(step));
    }

    boolean admits(RuleContext step, Batch batch) {
      return conditions.stream().allMatch(condition -> condition.test(step, batch));
    }

    boolean diverts(RuleContext step, WriterEvent<?> act) {
      for (BiPredicate<RuleContext, WriterEvent<?>> diversion : diversions) {
        if (diversion.test(step, act)) {
          return true;
        }
      }
      return false;
    }

    void dispatch(Object topic, RuleContext step, Object message) {
      for (BiConsumer<RuleContext, Object> handler : handlers.getOrDefault(topic, List.of())) {
        handler.accept(step, message);
      }
    }

    private void add(Object topic, BiConsumer<RuleContext, Object> handler) {
      handlers.computeIfAbsent(topic, unused -> new ArrayList<>()).add(handler);
    }
  }
}
