package dev.chunkwatch.formats.hdf5.group;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.BTree2;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.FractalHeap;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import java.util.Optional;
import java.util.function.Consumer;

/** The heap and indexes that a link info or attribute info message names (IV.A.2.c and v). */
record DenseStorage(FractalHeap heap, BTree2 names, long orderIndex) {
  private static final int TRACKS_ORDER = 0x01;
  private static final int INDEXES_ORDER = 0x02;

  /** Empty if the links or attributes are few enough to be messages in the header. */
  static Optional<DenseStorage> read(
      Hdf5File file, Block info, int nameIndexType, Consumer<Defect> lost) throws Defect {
    info.version(0, 0);
    int flags = info.flags(TRACKS_ORDER | INDEXES_ORDER);
    int counterSize = nameIndexType == BTree2.LINK_NAMES ? 8 : 2;
    long heap = info.skip((flags & TRACKS_ORDER) != 0 ? counterSize : 0).address();
    long names = info.address();
    long order = (flags & INDEXES_ORDER) != 0 ? info.address() : Block.UNDEFINED;
    if (heap == Block.UNDEFINED) {
      info.require(names == Block.UNDEFINED, "has an index but no heap");
      return Optional.empty();
    }
    return Optional.of(
        new DenseStorage(
            FractalHeap.read(file, heap, lost), BTree2.read(file, names, nameIndexType), order));
  }

  void readOrderIndex(Hdf5File file, int type, Consumer<Defect> lost) throws Defect {
    if (orderIndex != Block.UNDEFINED) {
      BTree2.read(file, orderIndex, type).forEach(record -> {}, lost);
    }
  }
}
