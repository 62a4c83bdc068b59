package dev.chunkwatch.formats.hdf5.structure;

import dev.chunkwatch.formats.check.Defect;

/** Reads small parts of a structure of any size, and keeps the last span of bytes at hand. */
final class StructureWindow {

  private final Hdf5File file;
  private final long address;
  private final long size;
  private final int span;
  private final String what;
  private Block held;
  private long heldFrom;

  StructureWindow(Hdf5File file, long address, long size, int span, String what) throws Defect {
    file.occupy(address, size, what);
    this.file = file;
    this.address = address;
    this.size = size;
    this.span = span;
    this.what = what;
    this.held = file.block(new byte[0], address, what);
  }

  long size() {
    return size;
  }

  /** A cursor at {@code offset} with at least {@code length} bytes before it. */
  Block at(long offset, long length) throws Defect {
    held.require(offset >= 0 && length <= size - offset, "is referred to beyond its end");
    if (offset < heldFrom || offset + length > heldFrom + held.remaining()) {
      long from = offset - offset % span;
      held = file.peek(address + from, Math.min(size - from, span + length), what);
      heldFrom = from;
    }
    return held.rewound().skip(offset - heldFrom);
  }
}
