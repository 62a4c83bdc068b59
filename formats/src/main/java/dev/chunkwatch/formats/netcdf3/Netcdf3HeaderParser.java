package dev.chunkwatch.formats.netcdf3;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Field;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** Reads a header from the start of a file. Most attribute values are passed over. */
final class Netcdf3HeaderParser {
  private static final int NC_DIMENSION = 10;
  private static final int NC_VARIABLE = 11;
  private static final int NC_ATTRIBUTE = 12;

  /** By type number: byte, char, short, int, float and double, then the five of CDF-5. */
  private static final List<Integer> TYPE_SIZES = List.of(0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8);

  /** The default fill values, by type number. */
  private static final List<String> FILLS =
      List.of(
          "",
          "81",
          "00",
          "8001",
          "80000001",
          "7cf00000",
          "479e000000000000",
          "ff",
          "ffff",
          "ffffffff",
          "8000000000000002",
          "fffffffffffffffe");

  private static final String FILL = "_FillValue";
  private static final int MAX_TEXT_BYTES = 256;
  private static final int CLASSIC_TYPES = 6;
  private static final int MAX_DIMENSIONS = 1024;

  /** The library allows 256 bytes; other writers do not hold to that. */
  private static final int MAX_NAME_BYTES = 4096;

  private final ByteSource source;
  private final Consumer<Finding> findings;
  private final ByteBuffer buffer = ByteBuffer.allocate(16 << 10).limit(0);
  private final List<Long> dimensions = new ArrayList<>();
  private final List<String> dimensionNames = new ArrayList<>();
  private long position;
  private int version;

  Netcdf3HeaderParser(ByteSource source, Consumer<Finding> findings) {
    this.source = source;
    this.findings = findings;
  }

  Netcdf3Header parse() throws IOException, Defect {
    version = take(4).getInt() & 0xff;
    long records = version == 5 ? take(8).getLong() : take(4).getInt();
    if (records != Netcdf3Header.STREAMING && version != 5) {
      records &= 0xffffffffL;
    }
    if (records < Netcdf3Header.STREAMING) {
      throw invalid("a negative count of records");
    }
    for (long left = list(NC_DIMENSION); left > 0; left--) {
      dimensionNames.add(name());
      dimensions.add(count());
    }
    if (Collections.frequency(dimensions, 0L) > 1) {
      throw invalid("more than one unlimited dimension");
    }
    long start = position;
    List<String> names = new ArrayList<>();
    attributes(names::add, new HashMap<>());
    Netcdf3Header.Attributes global = new Netcdf3Header.Attributes(names, start, position);
    List<Netcdf3Variable> variables = new ArrayList<>();
    for (long left = list(NC_VARIABLE); left > 0; left--) {
      variables.add(variable());
    }
    return new Netcdf3Header(version, records, global, variables, position);
  }

  private Netcdf3Variable variable() throws IOException, Defect {
    String name = name();
    long rank = count();
    if (rank > MAX_DIMENSIONS) {
      throw invalid("a variable with " + rank + " dimensions");
    }
    List<Long> shape = new ArrayList<>();
    List<String> names = new ArrayList<>();
    for (int i = 0; i < rank; i++) {
      long id = count();
      if (id >= dimensions.size() || (i > 0 && dimensions.get((int) id) == 0)) {
        throw invalid("a variable with a dimension that it cannot have");
      }
      shape.add(dimensions.get((int) id));
      names.add(dimensionNames.get((int) id));
    }
    boolean isRecord = shape.remove(Long.valueOf(0));
    Map<String, String> texts = new HashMap<>(0);
    byte[] declared = attributes(ignored -> {}, texts);
    int type = type();
    int itemSize = TYPE_SIZES.get(type);
    byte[] fill = declared.length == itemSize ? declared : HexFormat.of().parseHex(FILLS.get(type));
    // The stated size is redundant, and wrong by design for large variables.
    take(version == 5 ? 8 : 4);
    long beginField = position;
    long begin = version == 1 ? take(4).getInt() : take(8).getLong();
    long bytes = shape.stream().reduce((long) itemSize, Math::multiplyExact);
    return new Netcdf3Variable(
        name,
        isRecord,
        shape,
        itemSize,
        bytes,
        begin,
        beginField,
        ByteBuffer.wrap(fill),
        type,
        names,
        texts);
  }

  /** Passes over a list, and returns the fill value in it, or no bytes. */
  private byte[] attributes(Consumer<String> names, Map<String, String> texts)
      throws IOException, Defect {
    byte[] fill = {};
    for (long left = list(NC_ATTRIBUTE); left > 0; left--) {
      String name = name();
      names.accept(name);
      int itemSize = TYPE_SIZES.get(type());
      long bytes = Math.multiplyExact(count(), itemSize);
      if (name.equals(FILL) && bytes == itemSize) {
        fill = new byte[itemSize];
        take((int) Netcdf3Header.padded(bytes)).get(fill);
      } else if (Field.TEXTS.contains(name) && bytes <= MAX_TEXT_BYTES) {
        ByteBuffer text = take((int) Netcdf3Header.padded(bytes)).limit((int) bytes);
        texts.put(name, UTF_8.decode(text).toString().trim());
      } else {
        skip(Netcdf3Header.padded(bytes));
      }
    }
    return fill;
  }

  /** The length of the list that starts here. */
  private long list(int tag) throws IOException, Defect {
    int found = take(4).getInt();
    long length = count();
    if (found != tag && (found != 0 || length != 0)) {
      throw invalid("no valid list of dimensions, attributes or variables");
    }
    return length;
  }

  private String name() throws IOException, Defect {
    long length = count();
    if (length == 0 || length > MAX_NAME_BYTES) {
      throw invalid("a name of " + length + " bytes");
    }
    byte[] name = new byte[(int) length];
    take(name.length).get(name);
    skip(Netcdf3Header.padded(length) - length);
    String text = new String(name, UTF_8);
    if (!Arrays.equals(text.getBytes(UTF_8), name)) {
      // Old writers used other encodings, so this need not be damage.
      findings.accept(
          Finding.of(
              FindingKind.BAD_NAME,
              Outcome.UNVERIFIED,
              "the name \"" + text + "\" is not UTF-8, which some readers refuse"));
    }
    return text;
  }

  private int type() throws IOException, Defect {
    int type = take(4).getInt();
    if (type < 1 || type >= TYPE_SIZES.size() || (version != 5 && type > CLASSIC_TYPES)) {
      throw invalid("the unknown type " + type);
    }
    return type;
  }

  private long count() throws IOException, Defect {
    long count = version == 5 ? take(8).getLong() : Integer.toUnsignedLong(take(4).getInt());
    if (count < 0) {
      throw invalid("a negative count");
    }
    return count;
  }

  /** The buffer, placed at the next bytes. */
  private ByteBuffer take(int length) throws IOException, Defect {
    require(length);
    if (buffer.remaining() < length) {
      source.read(
          position,
          buffer.clear().limit((int) Math.min(buffer.capacity(), source.size() - position)));
      buffer.flip();
    }
    ByteBuffer taken = buffer.slice(buffer.position(), length);
    skip(length);
    return taken;
  }

  private void skip(long length) throws Defect {
    require(length);
    position += length;
    buffer.position(buffer.position() + (int) Math.min(length, buffer.remaining()));
  }

  private void require(long length) throws Defect {
    if (length > source.size() - position) {
      throw Defect.damaged(
          FindingKind.TRUNCATED, "the file ends at byte " + source.size() + ", within its header");
    }
  }

  private Defect invalid(String what) {
    return Defect.damaged(
        FindingKind.BAD_METADATA, "before byte " + position + " the header has " + what);
  }
}
