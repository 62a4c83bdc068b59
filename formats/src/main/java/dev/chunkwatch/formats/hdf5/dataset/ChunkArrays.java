package dev.chunkwatch.formats.hdf5.dataset;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** Walks a fixed array (VII.C) or an extensible array (VII.D), paged or not. */
final class ChunkArrays {
  /** Signature, version, client and checksum. */
  private static final int OVERHEAD = 10;

  /** Takes each element that has been given room, with its number. */
  interface Elements {
    void visit(long index, Block element) throws Defect;
  }

  private final Hdf5File file;
  private final long header;
  private final Elements visitor;
  private final Consumer<Defect> lost;
  private int elementSize;
  private long pageElements;
  private int indexWidth;

  ChunkArrays(Hdf5File file, long header, Elements visitor, Consumer<Defect> lost) {
    this.file = file;
    this.header = header;
    this.visitor = visitor;
    this.lost = lost;
  }

  void fixed() throws Defect {
    long size = OVERHEAD + 2L + file.lengthSize() + file.offsetSize();
    Block in = header(size, "FAHD", "fixed array header");
    readPageBits(in);
    long count = in.length();
    long address = in.address();
    in.require(count < 1L << 54, "has impossible sizes");
    if (address == Block.UNDEFINED) {
      return;
    }
    String what = "fixed array block";
    if (count <= pageElements) {
      elements(block(address, count * elementSize, "FADB", what), 0, count);
    } else {
      long bitmapSize = (pages(count) + 7) / 8;
      ByteBuffer written = block(address, bitmapSize, "FADB", what).rest();
      pages(address + blockSize(bitmapSize), 0, count, written, 0);
    }
  }

  void extensible() throws Defect {
    long size = OVERHEAD + 6 + 6L * file.lengthSize() + file.offsetSize();
    Block in = header(size, "EAHD", "extensible array header");
    int indexBits = in.u8();
    int inline = in.u8();
    int fewestElements = in.u8();
    int fewestPointers = in.u8();
    readPageBits(in);
    long address = in.skip(6L * file.lengthSize()).address();
    // Each level has twice the elements of the last. The first levels have no secondary block.
    int levels = 1 + indexBits - Block.log2(fewestElements);
    int directLevels = 2 * Block.log2(fewestPointers);
    in.require(
        Integer.bitCount(fewestElements) == 1
            && Integer.bitCount(fewestPointers) == 1
            && indexBits <= 54
            && levels >= directLevels,
        "has impossible sizes");
    indexWidth = (indexBits + 7) / 8;
    if (address == Block.UNDEFINED) {
      return;
    }

    long pointers = 2L * (fewestPointers - 1) + levels - directLevels;
    long body = (long) inline * elementSize + pointers * file.offsetSize();
    Block index = block(address, body, "EAIB", "extensible array index block");
    elements(index, 0, inline);
    long first = inline;
    for (int level = 0; level < levels; level++) {
      long blocks = 1L << (level / 2);
      long each = (long) fewestElements << ((level + 1) / 2);
      if (level < directLevels) {
        in.require(each <= pageElements, "has impossible sizes");
        dataBlocks(index, first, blocks, each, ByteBuffer.allocate(0));
      } else {
        secondaryBlock(index.address(), first, blocks, each);
      }
      first += blocks * each;
    }
  }

  private void secondaryBlock(long address, long first, long blocks, long each) {
    if (address == Block.UNDEFINED) {
      return;
    }
    try {
      long bitmapSize = each > pageElements ? blocks * ((pages(each) + 7) / 8) : 0;
      long body = indexWidth + bitmapSize + blocks * file.offsetSize();
      Block in = block(address, body, "EASB", "extensible array secondary block");
      ByteBuffer written = in.skip(indexWidth).take(bitmapSize).rest();
      dataBlocks(in, first, blocks, each, written);
    } catch (Defect e) {
      lost.accept(e);
    }
  }

  private void dataBlocks(Block pointers, long first, long blocks, long each, ByteBuffer written)
      throws Defect {
    String what = "extensible array data block";
    for (long i = 0; i < blocks; i++) {
      long address = pointers.address();
      try {
        if (address != Block.UNDEFINED && each <= pageElements) {
          Block in = block(address, indexWidth + each * elementSize, "EADB", what);
          elements(in.skip(indexWidth), first + i * each, each);
        } else if (address != Block.UNDEFINED) {
          block(address, indexWidth, "EADB", what);
          pages(address + blockSize(indexWidth), first + i * each, each, written, i * pages(each));
        }
      } catch (Defect e) {
        lost.accept(e);
      }
    }
  }

  /** A page that was never written has its room, but holds nothing, not even a checksum. */
  private void pages(long address, long first, long count, ByteBuffer written, long firstBit) {
    for (long page = 0; page < pages(count); page++) {
      long bit = firstBit + page;
      if ((written.get((int) (bit / 8)) & (0x80 >> (bit % 8))) != 0) {
        long held = Math.min(pageElements, count - page * pageElements);
        long at = address + page * (pageElements * elementSize + 4);
        try {
          Block in = file.readChecked(at, held * elementSize + 4, "", "chunk index page");
          elements(in, first + page * pageElements, held);
        } catch (Defect e) {
          lost.accept(e);
        }
      }
    }
  }

  private long pages(long count) {
    return (count + pageElements - 1) / pageElements;
  }

  private void elements(Block in, long first, long count) throws Defect {
    for (long i = 0; i < count; i++) {
      visitor.visit(first + i, in.take(elementSize));
    }
  }

  private Block header(long size, String signature, String what) throws Defect {
    Block in = file.readChecked(header, size, signature, what);
    in.version(0, 0);
    elementSize = in.skip(1).u8();
    in.require(elementSize >= file.offsetSize(), "has impossible sizes");
    return in;
  }

  private void readPageBits(Block in) throws Defect {
    int bits = in.u8();
    in.require(bits <= 32, "has impossible sizes");
    pageElements = 1L << bits;
  }

  private long blockSize(long body) {
    return body + OVERHEAD + file.offsetSize();
  }

  private Block block(long address, long body, String signature, String what) throws Defect {
    Block in = file.readChecked(address, blockSize(body), signature, what);
    in.version(0, 0);
    in.require(in.skip(1).address() == header, "belongs to another array");
    return in;
  }
}
