package dev.chunkwatch.formats.netcdf3;

import dev.chunkwatch.formats.check.Finding;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * A variable and where its values lie.
 *
 * @param shape for a record variable, the shape of one record
 * @param bytes the size of the values in that shape, without padding
 * @param begin where the values, or the first record's, start in the file
 * @param beginField where the header says so
 * @param fill the value that stands for none
 * @param type the format's number for it
 * @param dimensions their names, also that of the records
 * @param texts the short attributes that say what the values are, such as their units
 */
public record Netcdf3Variable(
    String name,
    boolean isRecord,
    List<Long> shape,
    int itemSize,
    long bytes,
    long begin,
    long beginField,
    ByteBuffer fill,
    int type,
    List<String> dimensions,
    Map<String, String> texts) {

  /** The elements of the records from {@code first} up to {@code stop}, or of a fixed variable. */
  public List<Finding.Range> region(long first, long stop) {
    List<Finding.Range> region = new ArrayList<>();
    if (isRecord) {
      region.add(new Finding.Range(first, stop));
    }
    shape.forEach(length -> region.add(new Finding.Range(0, length)));
    return region;
  }
}
