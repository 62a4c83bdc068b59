package dev.chunkwatch.formats.hdf5.filter;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.schemas.FindingKind;
import java.util.List;
import java.util.Map;
import java.util.Optional;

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
  private static final int LZF = 32000;
  public static final int BLOSC = 32001;
  public static final int ZSTD = 32015;

  /** The filters that can be decoded here, but are not part of HDF5 itself. */
  private static final Map<Integer, String> PLUG_INS =
      Map.of(
          307,
          "bzip2",
          LZF,
          "LZF",
          BLOSC,
          "Blosc",
          32003,
          "Snappy",
          32004,
          "LZ4",
          32008,
          "bitshuffle",
          ZSTD,
          "Zstandard",
          32026,
          "Blosc2");

  /** Says which plug-in a reader needs, if it needs one. */
  public Optional<Finding> neededPlugIn() {
    return Optional.ofNullable(PLUG_INS.get(id))
        .map(known -> "a reader needs the plug-in for HDF5 filter %d (%s)".formatted(id, known))
        .map(detail -> id == LZF ? detail + ", which h5py has built in" : detail)
        .map(detail -> Finding.of(FindingKind.NEEDS_FILTER, Outcome.INTACT, detail));
  }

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
