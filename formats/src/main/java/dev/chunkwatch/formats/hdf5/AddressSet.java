package dev.chunkwatch.formats.hdf5;

/** A set of addresses that takes about a quarter of the memory of a {@code HashSet}. */
final class AddressSet {
  /** Open addressing, with zero for a free slot. */
  private long[] slots = new long[16];

  private int count;
  private boolean hasZero;

  boolean contains(long address) {
    return address == 0 ? hasZero : slots[slot(address)] != 0;
  }

  /** False if it was there already. */
  boolean add(long address) {
    if (contains(address)) {
      return false;
    }
    hasZero |= address == 0;
    slots[slot(address)] = address;
    if (++count > slots.length / 4 * 3) {
      long[] old = slots;
      slots = new long[2 * old.length];
      for (long each : old) {
        slots[slot(each)] = each;
      }
    }
    return true;
  }

  private int slot(long address) {
    int mask = slots.length - 1;
    int slot = (int) ((address * 0x9e3779b97f4a7c15L) >>> 32) & mask;
    while (slots[slot] != 0 && slots[slot] != address) {
      slot = (slot + 1) & mask;
    }
    return slot;
  }
}
