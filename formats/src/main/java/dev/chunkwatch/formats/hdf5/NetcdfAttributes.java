package dev.chunkwatch.formats.hdf5;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.hdf5.dataset.HeapReferences;
import dev.chunkwatch.formats.hdf5.group.Attribute;
import dev.chunkwatch.schemas.FindingKind;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What the NetCDF-4 library leaves in the attributes of an HDF5 file. */
public final class NetcdfAttributes {
  private static final Set<String> ATTRIBUTES =
      Set.of("_NCProperties", "_nc3_strict", "_Netcdf4Dimid", "_Netcdf4Coordinates");
  private static final ByteBuffer BARE_DIMENSION =
      US_ASCII.encode("This is a netCDF dimension but not a netCDF variable");

  private static final ByteBuffer DIMENSION_SCALE = US_ASCII.encode("DIMENSION_SCALE");

  private final AddressSet dimensionScales = new AddressSet();
  private final AddressSet bareDimensions = new AddressSet();

  /** The address of each dimension, and the first variable that uses it. */
  private final Map<Long, ObjectPath> dimensions = new LinkedHashMap<>();

  private boolean found;

  public boolean found() {
    return found;
  }

  /** Whether a dataset only stands for a dimension, and so is not meant to have data. */
  public boolean isBareDimension(long address) {
    return bareDimensions.contains(address);
  }

  /** Whether a dataset labels a dimension of others. */
  boolean isDimensionScale(long address) {
    return dimensionScales.contains(address);
  }

  /** Takes an attribute of the object at an address. */
  public void note(long address, Attribute attribute) {
    String name = attribute.name().bytes();
    ByteBuffer data = attribute.data();
    found |= ATTRIBUTES.contains(name);
    if (name.equals("CLASS") && data.mismatch(DIMENSION_SCALE) == DIMENSION_SCALE.remaining()) {
      dimensionScales.add(address);
    }
    if (name.equals("NAME") && data.mismatch(BARE_DIMENSION) == BARE_DIMENSION.remaining()) {
      found = true;
      bareDimensions.add(address);
    }
  }

  void note(ObjectPath owner, long address, Attribute attribute, HeapReferences references)
      throws Defect {
    note(address, attribute);
    if (attribute.name().bytes().equals("DIMENSION_LIST")) {
      references
          .targets(attribute.type(), attribute.data())
          .forEach(at -> dimensions.putIfAbsent(at, owner));
    }
  }

  /**
   * HDF5 allows a reference to dangle, but netCDF cannot open a file in which one of these does.
   */
  List<Finding> missingDimensions(AddressSet objects) {
    Finding missing =
        Finding.of(
            FindingKind.MISSING_DIMENSION,
            Outcome.INCOMPLETE,
            "one of the variable's dimensions is not in the file, so netCDF cannot open it");
    return dimensions.entrySet().stream()
        .filter(dimension -> found && !objects.contains(dimension.getKey()))
        .map(dimension -> missing.inArray(dimension.getValue().toString()))
        .toList();
  }
}
