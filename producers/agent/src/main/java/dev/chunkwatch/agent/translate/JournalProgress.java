package dev.chunkwatch.agent.translate;

import dev.chunkwatch.avro.Protection;
import dev.chunkwatch.journal.Entry;
import dev.chunkwatch.schemas.Key;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What the agent must remember of the entries that it has shipped from one journal. Its tables stay
 * within the {@link MemoryBudget}.
 */
public final class JournalProgress {
  private static final int MAX_KEYS = 10_000;

  /** The position of the first entry that Kafka has not acknowledged. */
  public long position;

  public Entry.@Nullable Started started;
  public long startedAt;

  /** The writer's pid on the host, or 0 if that is not known. */
  public int hostPid;

  public long lastCloseAt;
  public @Nullable Integer exitStatus;

  /** Whether the writer is {@code chunkwatch run} itself. */
  public boolean isRun;

  /** How the run's command ended; null until it has. */
  public @Nullable Integer runWaitStatus;

  /** Whether the run began on another host. Only that host reports the run's start and end. */
  public boolean isContinuation;

  /** How many entries and segments were unusable. */
  public long unusable;

  /** The limit that the last unusable entry exceeded. */
  public Entry.Limit exceededLimit = Entry.Limit.NONE;

  private final MemoryBudget memory;
  private final Map<Integer, OpenTarget> handles = new HashMap<>();
  private final List<Key> recentlyClosed = new ArrayList<>();
  private final Map<Key, Long> lastSent = new LinkedHashMap<>();
  private long openBytes;
  private long lastSentBytes;

  /** A target that the writer has open, with all that must be said again if it is renamed. */
  public record OpenTarget(
      Key key,
      Entry.Format format,
      boolean writing,
      boolean collective,
      boolean netcdf,
      @Nullable Protection protection) {
    public OpenTarget(Key key, Entry.Format format, boolean writing, boolean collective) {
      this(key, format, writing, collective, false, null);
    }

    OpenTarget at(Key other) {
      return new OpenTarget(other, format, writing, collective, netcdf, protection);
    }

    OpenTarget asNetcdf() {
      return new OpenTarget(key, format, writing, collective, true, protection);
    }

    OpenTarget with(Protection latest) {
      return new OpenTarget(key, format, writing, collective, netcdf, latest);
    }
  }

  public JournalProgress(MemoryBudget memory) {
    this.memory = memory;
  }

  public void countUnusable(Entry.Limit limit) {
    unusable++;
    exceededLimit = limit;
  }

  public Map<Integer, OpenTarget> handles() {
    return Collections.unmodifiableMap(handles);
  }

  @Nullable OpenTarget handle(int number) {
    return handles.get(number);
  }

  /** Adds an open target. Throws {@link UnusableEntryException} if the budget does not allow it. */
  public void open(int number, OpenTarget handle) {
    close(number);
    reserve(handle.key());
    handles.put(number, handle);
  }

  /** Changes what is known of an open target, other than its key. */
  void update(int number, UnaryOperator<OpenTarget> change) {
    handles.computeIfPresent(number, (same, handle) -> change.apply(handle));
  }

  @Nullable OpenTarget close(int number) {
    OpenTarget handle = handles.remove(number);
    if (handle != null) {
      hold(-MemoryBudget.estimateBytes(handle.key()));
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

  /** The targets that the writer has closed since it last opened one for writing. */
  public List<Key> recentlyClosed() {
    return Collections.unmodifiableList(recentlyClosed);
  }

  public void addClosed(Key key) {
    if (memory.allowsOpen(openBytes, MemoryBudget.estimateBytes(key))) {
      reserve(key);
      recentlyClosed.add(key);
    }
  }

  void forgetClosed() {
    recentlyClosed.forEach(key -> hold(-MemoryBudget.estimateBytes(key)));
    recentlyClosed.clear();
  }

  /** The position of the last event sent under each recent key, least recently opened first. */
  public Map<Key, Long> lastSent() {
    return Collections.unmodifiableMap(lastSent);
  }

  /** Notes an event's position, and returns that of the one before it or -1. */
  public long noteSent(Key key, long at) {
    Long before = lastSent.put(key, at);
    if (before != null) {
      return before;
    }
    lastSentBytes += MemoryBudget.estimateBytes(key);
    forgetOldKeys();
    return -1;
  }

  public void forgetOldKeys() {
    while (lastSent.size() > MAX_KEYS || lastSentBytes > memory.recentKeysBytes()) {
      Key oldest = lastSent.keySet().iterator().next();
      lastSent.remove(oldest);
      lastSentBytes -= MemoryBudget.estimateBytes(oldest);
    }
  }

  /** Returns its memory to the budget. */
  public void release() {
    hold(-openBytes);
  }

  private void reserve(Key key) {
    if (!memory.allowsOpen(openBytes, MemoryBudget.estimateBytes(key))) {
      throw new UnusableEntryException(Entry.Limit.OPEN_TARGETS);
    }
    hold(MemoryBudget.estimateBytes(key));
  }

  private void hold(long bytes) {
    openBytes += bytes;
    memory.reserveForOpenTargets(bytes);
  }
}
