package dev.chunkwatch.formats.salvage.hdf5.scan;

import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.salvage.SalvageInput;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** One pass over a file that lists where structures seem to start. Nothing is parsed yet. */
final class StructureScan {
  /** Each object that is found takes some KiB of memory until the result is written. */
  private static final long MAX_COUNT = Runtime.getRuntime().maxMemory() / (16 << 10);

  private static final int LOOKAHEAD = 64;
  private static final int MAX_OLD_HEADER_BYTES = 1 << 20;
  private static final long FILE_SIGNATURE = 0x0a1a0a0d46444889L;

  /** What is looked for, by its first bytes. */
  enum Kind {
    HEADER("OHDR\2"),
    HEADER_BLOCK("OCHK"),
    SYMBOL_NODE("SNOD\1"),
    GROUP_NODE("TREE\0"),
    CHUNK_LEAF("TREE\1\0"),
    LOCAL_HEAP("HEAP\0"),
    HEAP_BLOCK("FHDB\0"),
    ARRAY_BLOCK("EADB\0"),
    FIXED_ARRAY_BLOCK("FADB\0"),
    TREE_LEAF("BTLF\0");

    static final List<Kind> INDEX_LEAVES =
        List.of(CHUNK_LEAF, ARRAY_BLOCK, FIXED_ARRAY_BLOCK, TREE_LEAF);

    private final long start;
    private final long mask;

    Kind(String text) {
      long bytes = 0;
      for (int i = text.length() - 1; i >= 0; i--) {
        bytes = (bytes << 8) | text.charAt(i);
      }
      start = bytes;
      mask = (1L << (8 * text.length())) - 1;
    }
  }

  private static final List<Kind> KINDS = List.of(Kind.values());

  private final Map<Kind, List<Long>> found = new EnumMap<>(Kind.class);
  private final SalvageInput input;
  private final long base;
  private boolean complete = true;

  /** Scans the bytes from {@code base}, which addresses count from, up to {@code end}. */
  StructureScan(SalvageInput input, long base, long end) {
    this.input = input;
    this.base = base;
    for (long at = base + 1; at < end - LOOKAHEAD / 2; ) {
      ByteBuffer window = input.read(at, Math.min(SalvageInput.PIECE, end - at));
      boolean last = at + window.limit() == end;
      at += scan(window, at, window.limit() - (last ? LOOKAHEAD / 2 : LOOKAHEAD));
    }
  }

  /** In ascending order. */
  List<Long> addresses(Kind kind) {
    return found.getOrDefault(kind, List.of());
  }

  boolean isComplete() {
    return complete;
  }

  /** Returns how far on the scan continues. */
  private long scan(ByteBuffer window, long position, int count) {
    byte[] bytes = new byte[window.limit()];
    window.get(0, bytes);
    long at = 0;
    for (; at < count; at++) {
      int i = (int) at;
      byte first = bytes[i];
      if (first == 1) {
        if (bytes[i + 1] == 0 && startsOldHeader(window, i)) {
          add(Kind.HEADER, position + i);
        }
      } else if (isCapital(bytes[i + 1]) && isCapital(bytes[i + 2]) && isCapital(bytes[i + 3])) {
        long word = window.getLong(i);
        for (Kind kind : KINDS) {
          if ((word & kind.mask) == kind.start) {
            add(kind, position + i);
          }
        }
        at += word == FILE_SIGNATURE ? innerFileSize(window, i, position + i) : 0;
      }
    }
    return at;
  }

  private static boolean isCapital(byte letter) {
    return (letter & 0xe0) == 0x40;
  }

  /** A version 1 header has no signature, so its counts and its first message must make sense. */
  private static boolean startsOldHeader(ByteBuffer window, int at) {
    int links = window.getInt(at + 4);
    int size = window.getInt(at + 8);
    int firstSize = Short.toUnsignedInt(window.getShort(at + 18));
    return window.getShort(at + 2) != 0
        && links >= 0
        && size >= 24
        && size <= MAX_OLD_HEADER_BYTES
        && size % 8 == 0
        && Short.toUnsignedInt(window.getShort(at + 16)) <= MessageType.CACHE_IMAGE.code()
        && firstSize > 0
        && firstSize % 8 == 0
        && firstSize <= size - 8
        && window.getInt(at + 20) >>> 8 == 0;
  }

  /** The size of an HDF5 file that is stored as data, and whose structures are not this file's. */
  private long innerFileSize(ByteBuffer window, int at, long position) {
    int version = window.get(at + 8);
    int width = window.get(at + (version < 2 ? 13 : 9));
    int end = at + (version < 2 ? 40 + 4 * version : 28);
    if (version < 0 || version > 3 || width != 8 || end + 8 > window.limit()) {
      return 0;
    }
    return Math.max(0, Math.min(window.getLong(end) - 1, input.size() - position));
  }

  private void add(Kind kind, long position) {
    List<Long> addresses = found.computeIfAbsent(kind, none -> new ArrayList<>());
    if (addresses.size() < MAX_COUNT) {
      addresses.add(position - base);
    } else {
      complete = false;
    }
  }
}
