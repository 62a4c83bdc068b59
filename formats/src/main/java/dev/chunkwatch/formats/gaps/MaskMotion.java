package dev.chunkwatch.formats.gaps;

/**
 * Tells a mask that moves, like sea ice or cloud, from a coast. It follows the same places of a few
 * tiles through the steps.
 */
final class MaskMotion {
  private static final int SLOT_BITS = 4;

  /** Each slot follows the tile with the least key, so the order of the chunks does not matter. */
  private final long[] keys = new long[1 << SLOT_BITS];

  private final long[] fills = new long[keys.length];
  private final long[] values = new long[keys.length];

  /** Each of the two sets has a bit for each place of the tile that was seen to be so. */
  synchronized void add(long tile, long fill, long value) {
    int slot = (int) (tile >>> (Long.SIZE - SLOT_BITS));
    if (tile < keys[slot] || (fills[slot] | values[slot]) == 0) {
      keys[slot] = tile;
      fills[slot] = 0;
      values[slot] = 0;
    }
    if (tile == keys[slot]) {
      fills[slot] |= fill;
      values[slot] |= value;
    }
  }

  synchronized boolean moves() {
    for (int slot = 0; slot < keys.length; slot++) {
      if ((fills[slot] & values[slot]) != 0) {
        return true;
      }
    }
    return false;
  }
}
