package dev.chunkwatch.formats.hdf5.structure;

import dev.chunkwatch.formats.check.Defect;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The collections that hold variable-length data (III.E). Safe across threads. */
public final class GlobalHeap {
  private static final String WHAT = "global heap collection";
  private static final int MIN_COLLECTION_BYTES = 4096;
  private static final int MAX_SLOTS_KEPT = 1 << 19;
  private static final int OVERHEAD_IN_SLOTS = 32;

  private final Hdf5File file;
  private final Map<Long, Collection> recent = new LinkedHashMap<>(16, 0.75f, true);
  private int slotsKept;

  /** Where an object's bytes lie. */
  public record HeapObject(long address, long size) {}

  public GlobalHeap(Hdf5File file) {
    this.file = file;
  }

  public synchronized HeapObject find(long address, long index) throws Defect {
    Collection collection = recent.get(address);
    if (collection == null) {
      collection = load(address);
      remember(address, collection);
    }
    if (index < collection.slots() && collection.addresses[(int) index] != 0) {
      return new HeapObject(collection.addresses[(int) index], collection.sizes[(int) index]);
    }
    throw collection.defect != null
        ? collection.defect
        : file.block(new byte[0], address, WHAT).bad("lacks object " + index);
  }

  /** Some of an object's bytes. */
  public Block read(HeapObject entry, long offset, long length) throws Defect {
    return file.peek(entry.address() + offset, length, "global heap object");
  }

  private void remember(long address, Collection collection) {
    Iterator<Collection> oldest = recent.values().iterator();
    while (slotsKept > MAX_SLOTS_KEPT) {
      slotsKept -= oldest.next().slots() + OVERHEAD_IN_SLOTS;
      oldest.remove();
    }
    recent.put(address, collection);
    slotsKept += collection.slots() + OVERHEAD_IN_SLOTS;
  }

  private Collection load(long address) {
    Collection collection = new Collection();
    try {
      long header = Block.padded(8L + file.lengthSize());
      Block in = file.peek(address, header, WHAT).signature("GCOL");
      in.version(1, 1);
      long size = in.skip(3).length();
      in.require(size >= MIN_COLLECTION_BYTES, "is too small");
      StructureWindow window = new StructureWindow(file, address, size, MIN_COLLECTION_BYTES, WHAT);
      for (long at = header; size - at >= header; ) {
        Block object = window.at(at, header);
        int index = object.u16();
        long length = object.skip(6).length();
        // Object 0 is the free space, whose size includes its header.
        long taken = index == 0 ? length : header + Block.padded(length);
        in.require(taken >= header && taken <= size - at, "holds an object of an impossible size");
        if (index != 0) {
          in.require(collection.put(index, address + at + header, length), "holds an object twice");
        }
        at += taken;
      }
      return collection;
    } catch (Defect e) {
      // HDF5 reads a collection whole or not at all.
      Collection lost = new Collection();
      lost.defect = e;
      return lost;
    }
  }

  private static final class Collection {
    long[] addresses = new long[0];
    long[] sizes = new long[0];
    @Nullable Defect defect;

    int slots() {
      return addresses.length;
    }

    boolean put(int index, long address, long size) {
      if (index >= slots()) {
        addresses = Arrays.copyOf(addresses, Math.max(index + 1, 2 * slots()));
        sizes = Arrays.copyOf(sizes, addresses.length);
      }
      boolean fresh = addresses[index] == 0;
      addresses[index] = address;
      sizes[index] = size;
      return fresh;
    }
  }
}
