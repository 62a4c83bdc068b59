package dev.chunkwatch.formats.check;

/**
 * A shuffle that was not undone. Each block stores the same byte, or bit, of all its items
 * together. Bytes after the last whole item, or the last eight, keep their place.
 *
 * @param width the bytes of an item
 * @param block the bytes of a block
 */
public record Shuffle(Unit unit, int width, int block) {
  public static final Shuffle NONE = bytes(1);

  /** What is moved. */
  public enum Unit {
    BYTES,
    BITS,
    /** Blosc leaves a block alone unless its items are a multiple of eight. */
    BITS_OF_EVEN_BLOCKS
  }

  /** The bytes of a whole chunk. */
  public static Shuffle bytes(int width) {
    return new Shuffle(Unit.BYTES, width, Integer.MAX_VALUE);
  }

  public boolean isNone() {
    return unit == Unit.BYTES && width <= 1;
  }
}
