package dev.chunkwatch.formats.check;

import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What the search for gaps needs to know of an array of numbers.
 *
 * @param chunkShape the shape of a cell of the chunk grid
 * @param dimensions one for each axis, or none if the file does not tell them
 * @param unwritten what an element that was never stored reads as
 * @param omitsFill whether writers leave out a chunk that holds nothing else
 * @param missing other values that stand for no data
 * @param texts those of its attributes that {@link #TEXTS} names
 */
public record Field(
    String name,
    Role role,
    ElementType type,
    List<Long> shape,
    List<Long> chunkShape,
    List<Dimension> dimensions,
    double unwritten,
    boolean omitsFill,
    List<Double> missing,
    Map<String, String> texts) {

  public static final Set<String> TEXTS = Set.of("units", "calendar", "standard_name", "long_name");

  /** The attributes that hold {@link #missing} values. */
  public static final Set<String> MISSING = Set.of("_FillValue", "missing_value");

  /** The attributes by which anndata and pandas mark their tables. */
  public static final Set<String> TABLE_MARKS = Set.of("encoding-type", "pandas_type");

  /** What an array is for. */
  public enum Role {
    DATA,
    /** It labels its one dimension. */
    COORDINATE,
    /** It only gives its one dimension a name. */
    DIMENSION
  }

  /**
   * One axis.
   *
   * @param id the same for all arrays that share the dimension
   * @param name empty if only the dimension's own array tells it
   * @param unlimited whether it grows, and is as long as the longest array that has it
   */
  public record Dimension(String id, String name, boolean unlimited) {}

  /** The name without its groups. */
  public String shortName() {
    return name.substring(name.lastIndexOf('/') + 1);
  }

  public String text(String attribute) {
    return texts.getOrDefault(attribute, "");
  }
}
