package dev.chunkwatch.formats.hdf5.dataset;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.GlobalHeap;
import dev.chunkwatch.formats.hdf5.structure.StoredName;
import java.util.ArrayList;
import java.util.List;

/**
 * One source of a virtual dataset (III.F). In its names {@code %b} stands for a block number and
 * {@code %%} for a percent sign.
 *
 * @param file the source's file, or "." for the virtual dataset's own
 * @param takes the part of the source that is used
 * @param backs the part of the virtual dataset that the source fills
 */
public record VirtualMapping(
    String file, StoredName dataset, DataspaceSelection takes, DataspaceSelection backs) {
  // Version 1, from HDF5 2, replaces a repeated name with the number of an earlier mapping.
  private static final int EARLIER_FILE = 0x01;
  private static final int EARLIER_DATASET = 0x02;
  private static final int SAME_FILE = 0x04;

  public static List<VirtualMapping> read(GlobalHeap heap, Layout.Virtual layout) throws Defect {
    if (layout.heap() == Block.UNDEFINED) {
      return List.of();
    }
    GlobalHeap.HeapObject entry = heap.find(layout.heap(), layout.index());
    Block in = heap.read(entry, 0, entry.size());
    if (!in.checksumHolds()) {
      throw in.checksumMismatch();
    }
    int version = in.version(0, 1);
    List<VirtualMapping> mappings = new ArrayList<>();
    for (long count = in.length(); count > 0; count--) {
      int flags = version == 0 ? 0 : in.flags(EARLIER_FILE | EARLIER_DATASET | SAME_FILE);
      String file = ".";
      if ((flags & SAME_FILE) == 0) {
        file =
            (flags & EARLIER_FILE) != 0
                ? earlier(in, mappings).file()
                : in.terminatedName().toString();
      }
      StoredName dataset =
          (flags & EARLIER_DATASET) != 0 ? earlier(in, mappings).dataset() : in.terminatedName();
      DataspaceSelection takes = DataspaceSelection.parse(in);
      mappings.add(new VirtualMapping(file, dataset, takes, DataspaceSelection.parse(in)));
    }
    return mappings;
  }

  private static VirtualMapping earlier(Block in, List<VirtualMapping> mappings) throws Defect {
    long index = in.length();
    in.require(index < mappings.size(), "refers to a mapping that it does not hold");
    return mappings.get((int) index);
  }
}
