package dev.chunkwatch.formats.hdf5.structure;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.codec.Lookup3;
import dev.chunkwatch.formats.hdf5.filter.Filter;
import dev.chunkwatch.formats.hdf5.filter.FilterPipeline;
import dev.chunkwatch.schemas.FindingKind;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The heap of a large group's links, of many attributes or of shared messages (III.G). */
public final class FractalHeap {
  private static final String DIRECT = "fractal heap block";
  private static final int CHECKSUMS_DIRECT_BLOCKS = 0x02;

  /** Bytes in the file that stand for {@code size} bytes, after any filters. */
  private record Stored(long address, long storedSize, int mask, long size) {}

  private final Hdf5File file;
  private final long address;
  private final int idSize;
  private final boolean checksummed;
  private final int width;
  private final long firstBlockSize;
  private final int directRows;
  private final int offsetWidth;
  private final int lengthWidth;
  private final List<Filter> filters;
  private final NavigableMap<Long, Stored> blocks = new TreeMap<>();
  private final Map<Long, Stored> hugeObjects = new HashMap<>();
  private @Nullable Defect firstLoss;

  /** Reads the heap and checks every block of it. The objects of sound blocks stay readable. */
  public static FractalHeap read(Hdf5File file, long address, Consumer<Defect> lost) throws Defect {
    String what = "fractal heap";
    int filterSize = file.peek(address, 9, what).signature("FRHP").skip(3).u16();
    long size = 26 + 12L * file.lengthSize() + 3L * file.offsetSize();
    size += filterSize > 0 ? file.lengthSize() + 4 + filterSize : 0;
    return new FractalHeap(file, address, file.readChecked(address, size, "FRHP", what), lost);
  }

  private FractalHeap(Hdf5File file, long address, Block in, Consumer<Defect> lost) throws Defect {
    this.file = file;
    this.address = address;
    in.version(0, 0);
    idSize = in.u16();
    boolean filtered = in.u16() > 0;
    checksummed = (in.u8() & CHECKSUMS_DIRECT_BLOCKS) != 0;
    long largestManaged = in.u32();
    long hugeTree = in.skip(file.lengthSize()).address();
    long freeSpace = in.skip(file.lengthSize()).address();
    width = in.skip(8L * file.lengthSize()).u16();
    firstBlockSize = in.length();
    long largestDirect = in.length();
    int offsetBits = in.u16();
    long root = in.skip(2).address();
    int rootRows = in.u16();
    in.require(
        Long.bitCount(width) == 1
            && Long.bitCount(firstBlockSize) == 1
            && Long.bitCount(largestDirect) == 1
            && firstBlockSize <= largestDirect
            && offsetBits <= 64
            && rootRows + Block.log2(width) + Block.log2(firstBlockSize) <= 63,
        "has impossible sizes");
    directRows = Block.log2(largestDirect) - Block.log2(firstBlockSize) + 2;
    offsetWidth = (offsetBits + 7) / 8;
    lengthWidth = Math.min((Block.log2(largestDirect) + 7) / 8, Block.widthFor(largestManaged));
    long storedSize = filtered ? in.length() : firstBlockSize;
    int mask = filtered ? (int) in.u32() : 0;
    filters = filtered ? FilterParser.parse(in) : List.of();

    Consumer<Defect> noted =
        defect -> {
          firstLoss = firstLoss == null ? defect : firstLoss;
          lost.accept(defect);
        };
    if (root != Block.UNDEFINED && rootRows == 0) {
      readDirect(new Stored(root, storedSize, mask, firstBlockSize), 0);
    } else if (root != Block.UNDEFINED) {
      readIndirect(root, rootRows, 0, noted);
    }
    if (hugeTree != Block.UNDEFINED) {
      int type = BTree2.HUGE_OBJECTS + (filtered ? 1 : 0) + (hugeIdsAreDirect() ? 2 : 0);
      BTree2.read(file, hugeTree, type).forEach(this::noteHugeObject, noted);
    }
    try {
      FreeSpace.read(file, freeSpace);
    } catch (Defect e) {
      lost.accept(e);
    }
  }

  /** The object that a heap ID names. */
  public Block object(Block id) throws Defect {
    int first = id.u8();
    return switch (first >> 4) {
      case 0 -> managed(id);
      case 1 -> huge(id);
      case 2 -> id.take(1 + (idSize <= 18 ? first & 0x0f : ((first & 0x0f) << 8) | id.u8()));
      default -> throw id.bad("holds a heap ID of an unknown kind");
    };
  }

  private Block managed(Block id) throws Defect {
    long offset = id.unsigned(offsetWidth);
    long length = id.unsigned(lengthWidth);
    Map.Entry<Long, Stored> entry = blocks.floorEntry(offset);
    if (entry == null || length > entry.getValue().size() - (offset - entry.getKey())) {
      throw missing(id);
    }
    long within = offset - entry.getKey();
    return filters.isEmpty()
        ? file.peek(entry.getValue().address() + within, length, "heap object")
        : file.block(unfiltered(entry.getValue()), address, "heap").skip(within).take(length);
  }

  private Block huge(Block id) throws Defect {
    Stored object =
        hugeIdsAreDirect() ? hugeObject(id) : hugeObjects.get(id.unsigned(Math.min(idSize - 1, 8)));
    if (object == null) {
      throw missing(id);
    }
    return file.block(unfiltered(object), object.address(), "heap object");
  }

  private Defect missing(Block id) {
    return firstLoss != null ? firstLoss : id.bad("points to nothing in its heap");
  }

  private boolean hugeIdsAreDirect() {
    int extra = filters.isEmpty() ? 0 : 4 + file.lengthSize();
    return idSize > file.offsetSize() + file.lengthSize() + extra;
  }

  private Stored hugeObject(Block in) throws Defect {
    long at = in.address();
    long size = in.length();
    return filters.isEmpty()
        ? new Stored(at, size, 0, size)
        : new Stored(at, size, (int) in.u32(), in.length());
  }

  private void noteHugeObject(Block record) throws Defect {
    Stored object = hugeObject(record);
    file.occupy(object.address(), object.storedSize(), "heap object");
    if (!hugeIdsAreDirect()) {
      hugeObjects.put(record.length(), object);
    }
  }

  private void readIndirect(long at, int rows, long offset, Consumer<Defect> lost) throws Defect {
    long filterFields = filters.isEmpty() ? 0 : file.lengthSize() + 4;
    long row = (long) width * file.offsetSize();
    long size = 9L + file.offsetSize() + offsetWidth + rows * row;
    size += Math.min(rows, directRows) * filterFields * width;
    Block in = file.readChecked(at, size, "FHIB", "fractal heap index block");
    requirePlace(in, offset);
    for (int r = 0; r < rows; r++) {
      long blockSize = firstBlockSize << Math.max(0, r - 1);
      for (int column = 0; column < width; column++, offset += blockSize) {
        long child = in.address();
        boolean filtered = r < directRows && filterFields > 0;
        Stored block =
            new Stored(
                child,
                filtered ? in.length() : blockSize,
                filtered ? (int) in.u32() : 0,
                blockSize);
        try {
          if (child != Block.UNDEFINED && r < directRows) {
            readDirect(block, offset);
          } else if (child != Block.UNDEFINED) {
            in.require(r > Block.log2(width), "has impossible sizes");
            readIndirect(child, r - Block.log2(width), offset, lost);
          }
        } catch (Defect e) {
          lost.accept(e);
        }
      }
    }
  }

  private void readDirect(Stored block, long offset) throws Defect {
    Block in = file.readWithRetries(() -> checkedDirect(block));
    requirePlace(in, offset);
    file.occupy(block.address(), block.storedSize(), DIRECT);
    blocks.put(offset, block);
  }

  /** The checksum lies in the block's header and covers the whole block, with itself as zero. */
  private Block checkedDirect(Stored block) throws Defect {
    byte[] bytes = unfiltered(block);
    Block in = file.block(bytes, block.address(), DIRECT).signature("FHDB");
    if (checksummed) {
      int at = 5 + file.offsetSize() + offsetWidth;
      int recorded = (int) in.rewound().skip(at).u32();
      Arrays.fill(bytes, at, at + 4, (byte) 0);
      if (recorded != Lookup3.hash(bytes, 0, bytes.length)) {
        throw in.checksumMismatch();
      }
    }
    return in;
  }

  private void requirePlace(Block in, long offset) throws Defect {
    in.version(0, 0);
    in.require(
        in.address() == address && in.unsigned(offsetWidth) == offset, "belongs somewhere else");
  }

  private byte[] unfiltered(Stored stored) throws Defect {
    Block in = file.peek(stored.address(), stored.storedSize(), DIRECT);
    if (stored.size() > Hdf5File.MAX_STRUCTURE_BYTES) {
      throw Defect.unverified(FindingKind.LIMIT, "a filtered heap block is larger than 32 MiB");
    }
    ByteBuffer data =
        new FilterPipeline(filters, stored.size()).decode(in.rest(), stored.mask()).bytes();
    byte[] bytes = new byte[data.remaining()];
    data.get(bytes);
    return bytes;
  }
}
