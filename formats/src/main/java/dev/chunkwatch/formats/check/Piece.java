package dev.chunkwatch.formats.check;

import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.storage.ByteSource;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A box of an array on the way to its {@link ValueSink}. Its dimensions are in the order in which
 * they are stored, which need not be the array's.
 */
public final class Piece {
  /** For values that nobody wants to see. */
  public static final Piece UNSEEN = new Piece(ValueSink.NONE, List.of(), null);

  private final ValueSink sink;
  private final List<Range> region;
  private final int @Nullable [] axes;

  private Piece(ValueSink sink, List<Range> region, int @Nullable [] axes) {
    this.sink = sink;
    this.region = region;
    this.axes = axes;
  }

  /** {@code region} is clipped to the array's shape. */
  public static Piece of(ValueSink sink, List<Range> region) {
    return sink.equals(ValueSink.NONE) ? UNSEEN : new Piece(sink, region, null);
  }

  public boolean isWanted() {
    return !region.isEmpty();
  }

  /** The elements, in the array's order of dimensions. */
  public List<Range> region() {
    return region;
  }

  /** The array's axis that is stored as this dimension. */
  public int axis(int dimension) {
    return axes == null ? dimension : axes[dimension];
  }

  /** The same box, stored with dimension {@code order[i]} as its i-th. */
  public Piece transposed(int[] order) {
    int[] turned = new int[region.size()];
    for (int i = 0; i < turned.length; i++) {
      turned[i] = axis(order[i]);
    }
    return isWanted() ? new Piece(sink, region, turned) : this;
  }

  /** The part in a box that counts from this one's corner, in the stored order. */
  public Piece part(List<Range> box) {
    List<Range> part = new ArrayList<>(region);
    for (int i = 0; i < region.size(); i++) {
      Range outer = region.get(axis(i));
      long length = outer.stop() - outer.start();
      if (box.get(i).start() >= length) {
        return UNSEEN;
      }
      long stop = outer.start() + Math.min(length, box.get(i).stop());
      part.set(axis(i), new Range(outer.start() + box.get(i).start(), stop));
    }
    return isWanted() ? new Piece(sink, part, axes) : this;
  }

  /** None of it is stored. It would have been in chunks of this shape, in the stored order. */
  public void absent(long[] chunkShape) {
    if (isWanted()) {
      Long[] tile = new Long[region.size()];
      for (int i = 0; i < tile.length; i++) {
        tile[axis(i)] = chunkShape[i];
      }
      sink.absent(region, List.of(tile));
    }
  }

  /** Hands over a decoded chunk of this shape, which may reach past the piece. */
  public void show(ByteBuffer bytes, long[] shape, long itemSize, Shuffle shuffle) {
    if (isWanted()) {
      sink.stored(this, bytes, strides(shape, itemSize), shuffle);
    }
  }

  /** Reads uncompressed values of any length, and hands them over a slab at a time. */
  public void read(ChunkReader stored, long[] shape, long itemSize) throws IOException {
    long[] strides = strides(shape, itemSize);
    if (!isWanted() || stored.size() != strides[0] * shape[0]) {
      stored.skim(0, stored.size());
      return;
    }
    int cut = 0;
    while (strides[cut] > ByteSource.PIECE) {
      cut++;
    }
    for (long at = 0; at < stored.size(); ) {
      long rows =
          Math.min(ByteSource.PIECE / strides[cut], shape[cut] - at / strides[cut] % shape[cut]);
      int length = (int) (rows * strides[cut]);
      Piece slab = length == stored.size() ? this : slab(at, cut, rows, shape, strides);
      if (slab.isWanted()) {
        stored.show(at, length, bytes -> sink.stored(slab, bytes, strides, Shuffle.NONE));
      } else {
        stored.skim(at, length);
      }
      at += length;
    }
  }

  /** The check of a chunk that is nothing but its values. */
  public PiecewiseCheck plainCheck(long[] shape, long itemSize) {
    if (!isWanted()) {
      return PiecewiseCheck.plain();
    }
    return (stored, findings) -> {
      read(stored, shape, itemSize);
      return 0;
    };
  }

  /** The bytes from one element to the next along each dimension, in C order. */
  public static long[] strides(long[] shape, long itemSize) {
    long[] strides = new long[shape.length];
    long stride = itemSize;
    for (int i = shape.length - 1; i >= 0; i--) {
      strides[i] = stride;
      stride *= shape[i];
    }
    return strides;
  }

  private Piece slab(long offset, int cut, long rows, long[] shape, long[] strides) {
    Range[] box = new Range[shape.length];
    for (int i = 0; i < box.length; i++) {
      long start = offset / strides[i] % shape[i];
      box[i] = new Range(start, start + (i < cut ? 1 : i == cut ? rows : shape[i]));
    }
    return part(Arrays.asList(box));
  }
}
