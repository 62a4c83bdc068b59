package dev.chunkwatch.formats.hdf5.dataset;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.LocalHeap;
import java.util.ArrayList;
import java.util.List;

/**
 * A run of a contiguous dataset's bytes that lies in another file (IV.A.2.h).
 *
 * @param size its length, or {@link Block#UNDEFINED} for all that remains
 */
public record ExternalSegment(String file, long offset, long size) {
  static List<ExternalSegment> parse(Hdf5File file, Block in) throws Defect {
    in.version(1, 1);
    int allocated = in.skip(3).u16();
    int used = in.u16();
    in.require(allocated > 0 && used <= allocated, "uses more slots than it has");
    LocalHeap names = LocalHeap.read(file, in.address());
    List<ExternalSegment> segments = new ArrayList<>();
    for (int i = 0; i < used; i++) {
      String name = names.name(in.length()).toString();
      segments.add(new ExternalSegment(name, in.length(), in.lengthOrUnlimited()));
    }
    return List.copyOf(segments);
  }
}
