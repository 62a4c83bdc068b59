package dev.chunkwatch.formats.hdf5.filter;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.schemas.FindingKind;
import java.util.List;

/**
 * One step of a dataset's pipeline, as the file records it.
 *
 * @param name empty for most of the filters that are built into HDF5
 */
public record Filter(int id, String name, List<Long> parameters) {
  // The filters that code refers to by name. Hdf5Filters lists all that are known.
  public static final int DEFLATE = 1;
  public static final int SHUFFLE = 2;
  public static final int FLETCHER32 = 3;
  static final int NBIT = 5;
  static final int SCALE_OFFSET = 6;
  public static final int BLOSC = 32001;
  public static final int ZSTD = 32015;

  public boolean isSupported() {
    return Hdf5Filters.decoderOf(this).known();
  }

  /** Says that this filter is not among those that can be undone. */
  public Defect unsupported() {
    // Plugins append an address to their name.
    String known = name.isEmpty() ? "" : " (" + name.replaceFirst("(?s)[;\\p{Cntrl}].*", "") + ")";
    return Defect.unverified(
        FindingKind.UNSUPPORTED_CODEC, "filter " + id + known + " cannot be decoded");
  }

  /** HDF5 refuses to read with parameters that it would not have written, needed or not. */
  void requireUsable() throws Defect {
    switch (id) {
      case DEFLATE -> require(parameters.size() == 1 && parameter(0) <= 9);
      case SHUFFLE -> require(parameters.size() == 1 && parameter(0) > 0);
      default -> {}
    }
  }

  long parameter(int index) throws Defect {
    require(index < parameters.size());
    return parameters.get(index);
  }

  long parameterOr(int index, long otherwise) {
    return index < parameters.size() ? parameters.get(index) : otherwise;
  }

  void require(boolean parametersAreSound) throws Defect {
    if (!parametersAreSound) {
      throw Defect.damaged(FindingKind.BAD_METADATA, "filter " + id + " has impossible parameters");
    }
  }
}
