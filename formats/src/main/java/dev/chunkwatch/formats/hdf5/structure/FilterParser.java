package dev.chunkwatch.formats.hdf5.structure;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.filter.Filter;
import java.util.ArrayList;
import java.util.List;

/** Decodes filter pipeline messages (IV.A.2.l). */
public final class FilterParser {
  private static final int FIRST_NAMED = 256;
  private static final int OPTIONAL = 0x01;

  private FilterParser() {}

  public static List<Filter> parse(Block in) throws Defect {
    boolean old = in.version(1, 2) == 1;
    int count = in.u8();
    in.require(count <= 32, "lists more filters than a mask has bits");
    in.skip(old ? 6 : 0);
    List<Filter> filters = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int id = in.u16();
      int nameSize = old || id >= FIRST_NAMED ? in.u16() : 0;
      int flags = in.u16();
      // No filter has the number 0, but HDF5 records any that is optional, and then skips it.
      in.require(
          (id != 0 || (flags & OPTIONAL) != 0) && (!old || nameSize % 8 == 0),
          "lists an impossible filter");
      in.require(flags <= 0xff, "gives a filter flags that only a call may have");
      int values = in.u16();
      String name = nameSize == 0 ? "" : in.take(nameSize).terminatedName().toString();
      List<Long> parameters = new ArrayList<>();
      for (int j = 0; j < values; j++) {
        parameters.add(in.u32());
      }
      in.skip(old && values % 2 == 1 ? 4 : 0);
      filters.add(new Filter(id, name, List.copyOf(parameters)));
    }
    return List.copyOf(filters);
  }
}
