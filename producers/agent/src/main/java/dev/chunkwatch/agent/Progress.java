package dev.chunkwatch.agent;

import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.schemas.Key;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** All that the agent must remember of a journal's shipped part, within its share of the memory. */
final class Progress {
  private static final int MAX_KEYS = 10_000;

  /** The first entry that Kafka has not acknowledged. */
  long position;

  Entry.@Nullable Started started;
  long startedAt;

  /** The writer's pid as the host counts it, or 0 if that is not known. */
  int hostPid;

  long closedLastAt;
  @Nullable Integer exitStatus;

  /** Whether the writer is {@code run}, and if its command has ended, how. */
  boolean run;

  @Nullable Integer runWaitStatus;

  /** Whether that run began on another host, which tells the job of its start and its end. */
  boolean branch;

  /** How many entries and segments agents could not use, and the limit that the last one passed. */
  long unusable;

  Entry.Limit limitPassed = Entry.Limit.NONE;

  private final Memory memory;
  private final Map<Integer, Handle> handles = new HashMap<>();
  private final List<Key> closedLast = new ArrayList<>();
  private final Map<Key, Long> previous = new LinkedHashMap<>();
  private long openWeight;
  private long previousWeight;

  /** A target that the writer has open. */
  record Handle(Key key, Entry.Format format, boolean writing, boolean collective) {}

  Progress(Memory memory) {
    this.memory = memory;
  }

  void countUnusable(Entry.Limit passed) {
    unusable++;
    limitPassed = passed;
  }

  Map<Integer, Handle> handles() {
    return Collections.unmodifiableMap(handles);
  }

  @Nullable Handle handle(int number) {
    return handles.get(number);
  }

  /** Throws {@link Unusable} if there is no room for another. */
  void open(int number, Handle handle) {
    close(number);
    take(handle.key());
    handles.put(number, handle);
  }

  @Nullable Handle close(int number) {
    Handle handle = handles.remove(number);
    if (handle != null) {
      hold(-Memory.weigh(handle.key()));
    }
    return handle;
  }

  /** The numbers of a target's handles. */
  List<Integer> handlesOf(Key key) {
    return handles.entrySet().stream()
        .filter(handle -> handle.getValue().key().equals(key))
        .map(Map.Entry::getKey)
        .toList();
  }

  /** The targets that it has closed since it last opened one for writing. */
  List<Key> closedLast() {
    return Collections.unmodifiableList(closedLast);
  }

  void addClosed(Key key) {
    if (memory.allowsOpen(openWeight, Memory.weigh(key))) {
      take(key);
      closedLast.add(key);
    }
  }

  void forgetClosed() {
    closedLast.forEach(key -> hold(-Memory.weigh(key)));
    closedLast.clear();
  }

  /** The position of the last event sent under each recent key, least recently opened first. */
  Map<Key, Long> previous() {
    return Collections.unmodifiableMap(previous);
  }

  /** Notes an event's position, and returns that of the one before it or -1. */
  long sent(Key key, long at) {
    Long before = previous.put(key, at);
    if (before != null) {
      return before;
    }
    previousWeight += Memory.weigh(key);
    forgetOldKeys();
    return -1;
  }

  void forgetOldKeys() {
    while (previous.size() > MAX_KEYS || previousWeight > memory.recentKeys()) {
      Key oldest = previous.keySet().iterator().next();
      previous.remove(oldest);
      previousWeight -= Memory.weigh(oldest);
    }
  }

  /** Gives its memory to the other journals. */
  void release() {
    hold(-openWeight);
  }

  private void take(Key key) {
    if (!memory.allowsOpen(openWeight, Memory.weigh(key))) {
      throw new Unusable(Entry.Limit.OPEN_TARGETS);
    }
    hold(Memory.weigh(key));
  }

  private void hold(long weight) {
    openWeight += weight;
    memory.hold(weight);
  }
}
