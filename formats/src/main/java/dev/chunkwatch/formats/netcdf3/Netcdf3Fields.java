package dev.chunkwatch.formats.netcdf3;

import dev.chunkwatch.formats.check.ElementType;
import dev.chunkwatch.formats.check.Field;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Inspection;
import dev.chunkwatch.formats.check.Piece;
import dev.chunkwatch.formats.check.PiecewiseCheck;
import dev.chunkwatch.formats.check.Shuffle;
import dev.chunkwatch.formats.check.ValueSink;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Hands the values of a file's variables to the search for gaps as they are read. */
final class Netcdf3Fields {
  /** NumPy's letter by type number. Characters are no numbers. */
  private static final String KINDS = "-i-iiffuuuiu";

  private static final int MAX_RUN_BYTES = 4 << 20;

  private final Inspection inspection;

  /** By where the variable begins. */
  private final Map<Long, ValueSink> sinks = new ConcurrentHashMap<>();

  Netcdf3Fields(Inspection inspection) {
    this.inspection = inspection;
  }

  /** Comes before a variable's values, with how many records are read. */
  void watch(Netcdf3Variable variable, long records) {
    List<String> names = variable.dimensions();
    List<Field.Dimension> dimensions = new ArrayList<>();
    for (String name : names) {
      dimensions.add(new Field.Dimension(name, name, variable.isRecord() && dimensions.isEmpty()));
    }
    ElementType.of(KINDS.charAt(variable.type()), variable.itemSize(), true)
        .map(
            type ->
                new Field(
                    variable.name(),
                    names.equals(List.of(variable.name()))
                        ? Field.Role.COORDINATE
                        : Field.Role.DATA,
                    type,
                    shape(variable, records),
                    shape(variable, 1),
                    dimensions,
                    type.value(variable.fill()),
                    false,
                    List.of(),
                    variable.texts()))
        .ifPresent(field -> sinks.put(variable.begin(), inspection.watch(field)));
  }

  /** Reads a fixed variable, or one record of a record variable. */
  PiecewiseCheck part(Netcdf3Variable variable, long record) {
    return Piece.of(sink(variable), variable.region(record, record + 1))
        .plainCheck(lengths(variable), variable.itemSize());
  }

  /** Reads whole records, in which the variables take turns. */
  PiecewiseCheck records(List<Netcdf3Variable> parts, long first, long stop, long recordBytes) {
    return (stored, findings) -> {
      if (stored.size() > MAX_RUN_BYTES) {
        return PiecewiseCheck.plain().check(stored, findings);
      }
      stored.show(
          0,
          (int) stored.size(),
          bytes -> {
            for (Netcdf3Variable part : parts) {
              long offset = part.begin() - parts.get(0).begin();
              if (offset + (stop - first - 1) * recordBytes + part.bytes() <= bytes.remaining()) {
                long[] strides = Piece.strides(lengths(part), part.itemSize());
                strides[0] = recordBytes;
                ByteBuffer values = bytes.slice().position((int) offset);
                Piece piece = Piece.of(sink(part), part.region(first, stop));
                sink(part).stored(piece, values, strides, Shuffle.NONE);
              }
            }
          });
      return 0;
    };
  }

  private ValueSink sink(Netcdf3Variable variable) {
    return sinks.getOrDefault(variable.begin(), ValueSink.NONE);
  }

  private static long[] lengths(Netcdf3Variable variable) {
    return shape(variable, 1).stream().mapToLong(length -> length).toArray();
  }

  private static List<Long> shape(Netcdf3Variable variable, long records) {
    return variable.region(0, records).stream().map(Finding.Range::stop).toList();
  }
}
