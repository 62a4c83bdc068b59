package dev.chunkwatch.formats.gaps;

import dev.chunkwatch.formats.check.Field;
import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.check.Piece;
import dev.chunkwatch.formats.check.Shuffle;
import dev.chunkwatch.formats.check.ValueSink;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** Keeps the values that label a dimension as they go by, so that a gap can be named by them. */
final class Coordinate implements ValueSink {
  private static final double LEAST_FILL = 1e30;

  private final Field field;
  private final double[] values;

  /** Keeps the first {@code kept} values. */
  Coordinate(Field field, int kept) {
    this.field = field;
    this.values = new double[kept];
    Arrays.fill(values, Double.NaN);
  }

  @Override
  public void stored(Piece piece, ByteBuffer bytes, long[] strides, Shuffle shuffle) {
    Elements elements = new Elements(bytes, field.type(), shuffle);
    Range range = piece.region().get(0);
    for (long i = range.start(); i < Math.min(range.stop(), values.length); i++) {
      values[(int) i] = elements.value((int) ((i - range.start()) * strides[0]));
    }
  }

  @Override
  public void absent(List<Range> region, List<Long> tile) {
    // Zarr does not store a chunk that holds only a first value of zero.
    if (region.get(0).stop() == 1 && values.length > 0) {
      values[0] = field.unwritten();
    }
  }

  String name() {
    return field.shortName();
  }

  boolean isTime() {
    return NameHints.isTime(name()) || field.text("units").contains(" since ");
  }

  boolean isVertical() {
    return NameHints.isVertical(name()) || NameHints.isVertical(field.text("standard_name"));
  }

  /** Such as "2031-03 to 2031-05"; empty if these values were not written either. */
  Optional<String> label(Range range) {
    long last = range.stop() - 1;
    if (!isKnown(range.start()) || !isKnown(last)) {
      return Optional.empty();
    }
    String first = label(values[(int) range.start()]);
    return Optional.of(last == range.start() ? first : first + " to " + label(values[(int) last]));
  }

  private boolean isKnown(long index) {
    if (index >= values.length) {
      return false;
    }
    int i = (int) index;
    boolean fill = values[i] != 0 && values[i] == field.unwritten();
    boolean wiped = i > 1 && values[i] == 0 && values[0] >= 0 && values[1] >= values[0];
    return Math.abs(values[i]) < LEAST_FILL && !fill && !wiped;
  }

  private String label(double value) {
    double spacing = values.length > 1 ? Math.abs(values[1] - values[0]) : 0;
    MathContext digits =
        field.type().isFloat() && field.type().size() < Double.BYTES
            ? MathContext.DECIMAL32
            : MathContext.DECIMAL64;
    return Dates.format(value, spacing, field.text("units"), field.text("calendar"))
        .orElseGet(() -> new BigDecimal(value, digits).stripTrailingZeros().toPlainString());
  }
}
