package dev.chunkwatch.formats.remote;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Blocks of objects: those that are fetched ahead of their readers, and those read last. */
final class BlockCache {
  static final int BLOCK_BYTES = 1 << 20;

  /** Of a longer range only the start is expected. Reading on in order fetches the rest. */
  private static final long MAX_EXPECTED_BYTES = 16L * BLOCK_BYTES;

  /** A block that has waited so long for its reader no longer holds back others. */
  private static final Duration MAX_UNREAD_TIME = Duration.ofSeconds(5);

  /** What a block costs besides its bytes. */
  private static final int OVERHEAD_BYTES = 512;

  private static final int MAX_SPARES = 16;

  private record Block(RemoteObject object, long index) {
    int length() {
      return (int) Math.min(BLOCK_BYTES, object.size() - index * BLOCK_BYTES);
    }

    /** A large block gets a buffer of the full size, which later blocks can use again. */
    int capacity() {
      return length() > BLOCK_BYTES / 2 ? BLOCK_BYTES : length();
    }

    /** Written out, as Java takes tens of milliseconds to make a record's own. */
    @Override
    public boolean equals(Object other) {
      return other instanceof Block that && index == that.index && object.equals(that.object);
    }

    @Override
    public int hashCode() {
      return 31 * object.hashCode() + Long.hashCode(index);
    }

    long weight() {
      return (long) capacity() + OVERHEAD_BYTES;
    }
  }

  /** A block's request and buffer. The cache holds it, and so does each reader while it copies. */
  private final class Fetch {
    final long startNanos = System.nanoTime();
    final FutureTask<byte[]> task;
    int holders = 1;
    private volatile byte @Nullable [] filled;

    Fetch(Block block) {
      task = new FutureTask<>(() -> download(block));
    }

    private byte[] download(Block block) throws IOException {
      byte[] spare = block.capacity() == BLOCK_BYTES ? spares.poll() : null;
      byte[] buffer = spare == null ? new byte[block.capacity()] : spare;
      block.object().fetch(block.index() * BLOCK_BYTES, buffer, block.length());
      filled = buffer;
      return buffer;
    }

    void release() {
      byte[] buffer = filled;
      if (--holders == 0 && buffer != null && buffer.length == BLOCK_BYTES) {
        spares.offer(buffer);
      }
    }
  }

  /** New buffers would cost a third of the time, as each outlives several garbage collections. */
  private final Queue<byte[]> spares = new ArrayBlockingQueue<>(MAX_SPARES);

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

  /** Copies from {@code offset} to the end of its block, or as much of that as fits. */
  void read(RemoteObject object, long offset, ByteBuffer into) throws IOException {
    Block block = new Block(object, offset / BLOCK_BYTES);
    int start = (int) (offset % BLOCK_BYTES);
    Fetch fetch = claim(block);
    try {
      byte[] bytes = Downloads.await(fetch.task);
      into.put(bytes, start, Math.min(into.remaining(), block.length() - start));
    } catch (IOException e) {
      synchronized (this) {
        recentBytes -= recent.remove(block, fetch) ? block.weight() : 0;
      }
      throw e;
    } finally {
      synchronized (this) {
        fetch.release();
      }
    }
  }

  private synchronized Fetch claim(Block block) {
    Fetch fetch = recent.get(block);
    if (fetch != null) {
      fetch.holders++;
      return fetch;
    }
    waiting.remove(block);
    fetch = ahead.remove(block);
    if (fetch == null) {
      fetch = new Fetch(block);
    } else {
      aheadBytes -= block.weight();
    }
    fetch.holders++;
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
    for (var entries = recent.entrySet().iterator(); recentBytes > budget / 2; ) {
      Map.Entry<Block, Fetch> oldest = entries.next();
      recentBytes -= oldest.getKey().weight();
      oldest.getValue().release();
      entries.remove();
    }
  }

  private void startWaiting() {
    while (!waiting.isEmpty() && (aheadBytes < budget || retireUnread())) {
      Block block = waiting.iterator().next();
      waiting.remove(block);
      Fetch fetch = new Fetch(block);
      ahead.put(block, fetch);
      aheadBytes += block.weight();
      starter.accept(fetch.task);
    }
  }

  private boolean retireUnread() {
    Block oldest = ahead.keySet().iterator().next();
    Fetch fetch = Objects.requireNonNull(ahead.get(oldest));
    if (!fetch.task.isDone() || System.nanoTime() - fetch.startNanos < MAX_UNREAD_TIME.toNanos()) {
      return false;
    }
    ahead.remove(oldest);
    aheadBytes -= oldest.weight();
    keep(oldest, fetch);
    return true;
  }
}
