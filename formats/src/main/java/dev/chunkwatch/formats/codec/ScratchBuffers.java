package dev.chunkwatch.formats.codec;

import java.lang.ref.SoftReference;

/**
 * Buffers that a thread reuses from one chunk to the next. A fresh megabyte per chunk would be
 * zeroed, miss the cache and keep the collector waiting for native decompressors.
 */
public final class ScratchBuffers implements AutoCloseable {
  /** The longest array that any JVM allocates. */
  public static final int MAX_ARRAY_LENGTH = Integer.MAX_VALUE - 16;

  private static final int SLOTS = 4;
  private static final int MAX_KEPT_BYTES = 4 << 20;
  private static final ThreadLocal<Stack> STACK = ThreadLocal.withInitial(Stack::new);

  private final Stack stack;
  private final int mark;

  private ScratchBuffers(Stack stack) {
    this.stack = stack;
    this.mark = stack.used;
    stack.scopes++;
  }

  /** Opens a scope. Closing it frees for reuse every buffer that this thread took within it. */
  public static ScratchBuffers open() {
    return new ScratchBuffers(STACK.get());
  }

  /** An array of any content and at least this size. Outside a scope it is a new one. */
  public static byte[] take(int size) {
    Stack stack = STACK.get();
    if (stack.scopes == 0 || stack.used == SLOTS || size > MAX_KEPT_BYTES) {
      return new byte[size];
    }
    return stack.next(size);
  }

  @Override
  public void close() {
    stack.used = mark;
    stack.scopes--;
  }

  private static final class Stack {
    private SoftReference<byte[][]> kept = new SoftReference<>(new byte[SLOTS][]);
    private int used;
    private int scopes;

    byte[] next(int size) {
      byte[][] slots = kept.get();
      if (slots == null) {
        slots = new byte[SLOTS][];
        kept = new SoftReference<>(slots);
      }
      if (slots[used] == null || slots[used].length < size) {
        // Stored sizes vary a little from chunk to chunk.
        slots[used] = new byte[size + size / 8];
      }
      return slots[used++];
    }
  }
}
