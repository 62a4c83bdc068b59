package dev.chunkwatch.formats.remote;

import java.io.IOException;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;

/** Blocks of objects: those that are fetched ahead of their readers, and those read last. */
final class BlockCache {
  static final int BLOCK_BYTES = 1 << 20;

  /** Of a longer range only the start is expected. Reading on in order fetches the rest. */
  private static final long MAX_EXPECTED_BYTES = 16L * BLOCK_BYTES;

  /** A block that has waited so long for its reader no longer holds back others. */
  private static final Duration MAX_UNREAD_TIME = Duration.ofSeconds(5);

  /** What a block costs besides its bytes. */
  private static final int OVERHEAD_BYTES = 512;

  private record Block(RemoteObject object, long index) {
    int length() {
      return (int) Math.min(BLOCK_BYTES, object.size() - index * BLOCK_BYTES);
    }

    long weight() {
      return (long) length() + OVERHEAD_BYTES;
    }

    Fetch fetch() {
      return new Fetch(
          new FutureTask<>(() -> object.fetch(index * BLOCK_BYTES, length())), System.nanoTime());
    }
  }

  private record Fetch(FutureTask<byte[]> task, long startNanos) {}

  private final Consumer<FutureTask<?>> starter;
  private final long budget;
  private final Set<Block> waiting = new LinkedHashSet<>();
  private final Map<Block, Fetch> ahead = new LinkedHashMap<>();
  private final Map<Block, Fetch> recent = new LinkedHashMap<>(16, 0.75f, true);
  private long aheadBytes;
  private long recentBytes;

  /** {@code budget} bytes are fetched ahead, and half as many are kept. */
  BlockCache(Consumer<FutureTask<?>> starter, long budget) {
    this.starter = starter;
    this.budget = budget;
  }

  synchronized void expect(RemoteObject object, long offset, long length) {
    if (offset < 0 || offset >= object.size() || length <= 0) {
      return;
    }
    long end = Math.min(object.size(), offset + Math.min(length, MAX_EXPECTED_BYTES));
    for (long index = offset / BLOCK_BYTES; index * BLOCK_BYTES < end; index++) {
      Block block = new Block(object, index);
      if (!ahead.containsKey(block) && !recent.containsKey(block)) {
        waiting.add(block);
      }
    }
    startWaiting();
  }

  byte[] get(RemoteObject object, long index) throws IOException {
    Block block = new Block(object, index);
    Fetch fetch = claim(block);
    try {
      return Downloads.await(fetch.task());
    } catch (IOException e) {
      synchronized (this) {
        recentBytes -= recent.remove(block, fetch) ? block.weight() : 0;
      }
      throw e;
    }
  }

  private synchronized Fetch claim(Block block) {
    Fetch fetch = recent.get(block);
    if (fetch != null) {
      return fetch;
    }
    waiting.remove(block);
    fetch = ahead.remove(block);
    if (fetch == null) {
      fetch = block.fetch();
    } else {
      aheadBytes -= block.weight();
    }
    keep(block, fetch);
    RemoteObject object = block.object();
    long index = block.index();
    if (recent.containsKey(new Block(object, index - 1))
        && recent.containsKey(new Block(object, index - 2))) {
      expect(object, (index + 1) * BLOCK_BYTES, MAX_EXPECTED_BYTES);
    }
    startWaiting();
    return fetch;
  }

  private void keep(Block block, Fetch fetch) {
    recent.put(block, fetch);
    recentBytes += block.weight();
    for (Iterator<Block> oldest = recent.keySet().iterator(); recentBytes > budget / 2; ) {
      recentBytes -= oldest.next().weight();
      oldest.remove();
    }
  }

  private void startWaiting() {
    while (!waiting.isEmpty() && (aheadBytes < budget || retireUnread())) {
      Block block = waiting.iterator().next();
      waiting.remove(block);
      Fetch fetch = block.fetch();
      ahead.put(block, fetch);
      aheadBytes += block.weight();
      starter.accept(fetch.task());
    }
  }

  private boolean retireUnread() {
    Block oldest = ahead.keySet().iterator().next();
    Fetch fetch = Objects.requireNonNull(ahead.get(oldest));
    if (!fetch.task().isDone()
        || System.nanoTime() - fetch.startNanos() < MAX_UNREAD_TIME.toNanos()) {
      return false;
    }
    ahead.remove(oldest);
    aheadBytes -= oldest.weight();
    keep(oldest, fetch);
    return true;
  }
}
