package dev.chunkwatch.formats.hdf5.structure;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.codec.Lookup3;
import dev.chunkwatch.schemas.FindingKind;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.IntStream;

/** A cursor over the bytes of one structure. Reading past its end is a defect of the file. */
public final class Block {
  /** The undefined address and the unlimited size, whatever their stored width. */
  public static final long UNDEFINED = -1;

  private final byte[] bytes;
  private final int start;
  private final int end;
  private final Origin origin;
  private int at;

  /** What a block is and where it lies, for messages, and how wide its file's fields are. */
  record Origin(
      String what, long position, int offsetSize, int lengthSize, Hdf5File.Observer observer) {
    Origin(String what, long position, int offsetSize, int lengthSize) {
      this(what, position, offsetSize, lengthSize, (from, length) -> {});
    }

    Origin as(String other) {
      return new Origin(other, position, offsetSize, lengthSize, observer);
    }

    @Override
    public String toString() {
      return "the " + what + " at byte " + Long.toUnsignedString(position);
    }
  }

  Block(byte[] bytes, Origin origin) {
    this(bytes, 0, bytes.length, origin);
  }

  private Block(byte[] bytes, int start, int end, Origin origin) {
    this.bytes = bytes;
    this.start = start;
    this.end = end;
    this.origin = origin;
    this.at = start;
  }

  public int remaining() {
    return end - at;
  }

  /** What remains, without consuming it. */
  public ByteBuffer rest() {
    return ByteBuffer.wrap(bytes, at, remaining()).slice().order(ByteOrder.LITTLE_ENDIAN);
  }

  int position() {
    return at - start;
  }

  /** A fresh cursor at the start of the same bytes. */
  public Block rewound() {
    return new Block(bytes, start, end, origin);
  }

  public Block skip(long count) throws Defect {
    require(count >= 0 && count <= remaining(), "ends before its contents do");
    at += (int) count;
    return this;
  }

  /** Consumes {@code count} bytes and returns a cursor over them. */
  public Block take(long count) throws Defect {
    int from = at;
    skip(count);
    return new Block(bytes, from, at, origin);
  }

  /** Like {@link #take(long)}, for a part that has a name of its own. */
  Block take(long count, String what) throws Defect {
    int from = at;
    skip(count);
    return new Block(bytes, from, at, origin.as(what));
  }

  public int u8() throws Defect {
    return (int) unsigned(1);
  }

  public int u16() throws Defect {
    return (int) unsigned(2);
  }

  public long u32() throws Defect {
    return unsigned(4);
  }

  /** A little-endian number. One of 2^63 or more comes back negative. */
  public long unsigned(int width) throws Defect {
    skip(width);
    long value = 0;
    for (int i = 1; i <= width; i++) {
      value = (value << 8) | (bytes[at - i] & 0xff);
    }
    return value;
  }

  /** A number in which all ones mean {@link #UNDEFINED}. */
  public long unsignedOrUndefined(int width) throws Defect {
    long value = unsigned(width);
    return width < 8 && value == (1L << (8 * width)) - 1 ? UNDEFINED : value;
  }

  public long address() throws Defect {
    return unsignedOrUndefined(origin.offsetSize());
  }

  public long length() throws Defect {
    long length = unsigned(origin.lengthSize());
    require(length >= 0, "holds an impossible size");
    return length;
  }

  public long lengthOrUnlimited() throws Defect {
    return unsignedOrUndefined(origin.lengthSize());
  }

  public StoredName name(long length) throws Defect {
    int from = at;
    skip(length);
    return new StoredName(new String(bytes, from, at - from, ISO_8859_1));
  }

  /** A name that ends with a zero byte. */
  public StoredName terminatedName() throws Defect {
    int length = nameLength();
    require(length >= 0, "holds a name that does not end");
    StoredName name = name(length);
    at++;
    return name;
  }

  /** How many bytes come before the next zero, or -1 if there is none. */
  int nameLength() {
    for (int i = at; i < end; i++) {
      if (bytes[i] == 0) {
        return i - at;
      }
    }
    return -1;
  }

  /** One wrong byte is put right, if the file's observer allows that. */
  boolean startsWith(String signature) {
    if (remaining() < signature.length()) {
      return false;
    }
    int wrong = -1;
    for (int i = 0; i < signature.length(); i++) {
      if (bytes[at + i] != (byte) signature.charAt(i)) {
        if (wrong >= 0) {
          return false;
        }
        wrong = i;
      }
    }
    if (wrong >= 0) {
      byte right = (byte) signature.charAt(wrong);
      if (!origin.observer().repairs(origin.position() + at + wrong, right)) {
        return false;
      }
      bytes[at + wrong] = right;
    }
    return true;
  }

  public Block signature(String signature) throws Defect {
    require(startsWith(signature), isBlank() ? "is all zeros" : "lacks its signature");
    return skip(signature.length());
  }

  /** Consumes a version byte. */
  public int version(int lowest, int highest) throws Defect {
    int version = u8();
    if (version < lowest || version > highest) {
      throw bad("has the unknown version " + version);
    }
    return version;
  }

  /** Consumes a byte of flags, of which only the {@code known} may be set. */
  public int flags(int known) throws Defect {
    int flags = u8();
    require((flags & ~known) == 0, "has unknown flags");
    return flags;
  }

  public boolean isBlank() {
    return IntStream.range(at, end).allMatch(i -> bytes[i] == 0);
  }

  /** Whether the last four bytes are the checksum of those before them. */
  public boolean checksumHolds() {
    return end - start >= 4
        && Lookup3.hash(bytes, start, end - 4) == Lookup3.word(bytes, end - 4, end);
  }

  public Defect checksumMismatch() {
    return Defect.damaged(FindingKind.CHECKSUM_MISMATCH, origin + " fails its checksum");
  }

  /** Multiplies two stored sizes. */
  public long times(long a, long b) throws Defect {
    require(a >= 0 && b >= 0 && (b == 0 || a <= Long.MAX_VALUE / b), "holds an impossible size");
    return a * b;
  }

  public void require(boolean condition, String otherwise) throws Defect {
    if (!condition) {
      throw bad(otherwise);
    }
  }

  public Defect bad(String problem) {
    return Defect.damaged(FindingKind.BAD_METADATA, origin + " " + problem);
  }

  public static int log2(long value) {
    return 63 - Long.numberOfLeadingZeros(value | 1);
  }

  /** The width that HDF5 gives a field whose values go up to {@code limit}. */
  public static int widthFor(long limit) {
    return log2(limit) / 8 + 1;
  }

  public static long padded(long size) {
    return (size + 7) & ~7L;
  }
}
