package dev.chunkwatch.streams.engine;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.Encoder;
import org.apache.avro.io.EncoderFactory;
import org.jspecify.annotations.Nullable;

/**
 * The difference between two sets of named, encoded rows. After a version byte, each row that
 * differs has its place among the old ones or its name, its length, and then in turn a number of
 * bytes to keep and some to replace. Numbers and names are written as Avro writes them.
 */
final class RowPatch {
  static final byte VERSION = 2;

  /** In place of a place, for a new row, or of a length, for one that is gone. */
  private static final int NONE = -1;

  /** Fewer equal bytes than this are cheaper to repeat than to keep. */
  private static final int MIN_KEPT = 3;

  private static final byte[] EMPTY = {};

  private RowPatch() {}

  static byte[] between(SortedMap<String, byte[]> before, SortedMap<String, byte[]> after) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(128);
    bytes.write(VERSION);
    Encoder out = EncoderFactory.get().directBinaryEncoder(bytes, null);
    try {
      int place = 0;
      int common = 0;
      for (var old : before.entrySet()) {
        byte[] row = after.get(old.getKey());
        if (!Arrays.equals(old.getValue(), row)) {
          out.writeInt(place);
          writeRow(out, old.getValue(), row);
        }
        place++;
        common += row == null ? 0 : 1;
      }
      if (common < after.size()) {
        for (var row : after.entrySet()) {
          if (!before.containsKey(row.getKey())) {
            out.writeInt(NONE);
            out.writeString(row.getKey());
            writeRow(out, EMPTY, row.getValue());
          }
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }

  static SortedMap<String, byte[]> apply(SortedMap<String, byte[]> before, byte[] patch) {
    StateFormat.requireVersion(patch, VERSION);
    List<String> names = List.copyOf(before.keySet());
    SortedMap<String, byte[]> after = new TreeMap<>(before);
    BinaryDecoder in = DecoderFactory.get().binaryDecoder(patch, 1, patch.length - 1, null);
    try {
      while (!in.isEnd()) {
        int place = in.readInt();
        String name = place == NONE ? in.readString() : names.get(place);
        int length = in.readInt();
        if (length == NONE) {
          after.remove(name);
          continue;
        }
        byte[] row = Arrays.copyOf(before.getOrDefault(name, EMPTY), length);
        for (int at = 0; at < length; ) {
          at += in.readInt();
          int replaced = in.readInt();
          in.readFixed(row, at, replaced);
          at += replaced;
        }
        after.put(name, row);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return after;
  }

  private static void writeRow(Encoder out, byte[] old, byte @Nullable [] row) throws IOException {
    out.writeInt(row == null ? NONE : row.length);
    for (int at = 0; row != null && at < row.length; ) {
      int kept = equalFrom(at, old, row);
      int start = at + kept;
      at = Math.min(start + 1, row.length);
      while (at < row.length && equalFrom(at, old, row) < MIN_KEPT) {
        at++;
      }
      out.writeInt(kept);
      out.writeInt(at - start);
      out.writeFixed(row, start, at - start);
    }
  }

  private static int equalFrom(int at, byte[] old, byte[] row) {
    int end = Math.min(old.length, row.length);
    if (at >= end) {
      return 0;
    }
    int equal = Arrays.mismatch(old, at, end, row, at, end);
    return equal < 0 ? end - at : equal;
  }
}
