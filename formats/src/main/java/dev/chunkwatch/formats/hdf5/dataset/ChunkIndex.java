package dev.chunkwatch.formats.hdf5.dataset;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.BTree1;
import dev.chunkwatch.formats.hdf5.structure.BTree2;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.schemas.FindingKind;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Lists the stored chunks of a dataset, whichever of the six indexes it has (appendix C). */
public final class ChunkIndex {
  /** How many chunks of an implicit index are listed one by one past the end of the file. */
  private static final int MAX_PAST_THE_END = 100_000;

  private final Hdf5File file;
  private final Dataspace space;
  private final Layout.Chunked layout;
  private final boolean filtered;
  private final List<Integer> axes;

  public ChunkIndex(Hdf5File file, Dataset dataset, Layout.Chunked layout) {
    this.file = file;
    this.space = dataset.space();
    this.layout = layout;
    this.filtered = !dataset.filters().isEmpty();
    List<Integer> order = new ArrayList<>(IntStream.range(0, space.rank()).boxed().toList());
    int unlimited = space.maxShape().indexOf(Block.UNDEFINED);
    if (layout.index() == Layout.Index.EXTENSIBLE_ARRAY && unlimited > 0) {
      order.add(0, order.remove(unlimited));
    }
    this.axes = List.copyOf(order);
  }

  /** The dimensions, from the one that changes slowest as chunks are listed to the fastest. */
  public List<Integer> axes() {
    return axes;
  }

  /**
   * Visits chunks in order. Where a part of the index is lost, {@code lost} is called at that point
   * in the order.
   */
  public void forEach(Consumer<StoredChunk> visitor, Consumer<Defect> lost) {
    if (layout.address() == Block.UNDEFINED) {
      return;
    }
    ChunkArrays.Elements elements =
        (index, element) -> {
          long address = element.address();
          if (address != Block.UNDEFINED) {
            visitor.accept(entry(position(index), address, element));
          }
        };
    try {
      switch (layout.index()) {
        case BTREE1 -> oldTree(visitor, lost);
        case SINGLE -> visitor.accept(single());
        case IMPLICIT -> implicit(visitor);
        case FIXED_ARRAY -> new ChunkArrays(file, layout.address(), elements, lost).fixed();
        case EXTENSIBLE_ARRAY ->
            new ChunkArrays(file, layout.address(), elements, lost).extensible();
        case BTREE2 ->
            BTree2.read(file, layout.address(), filtered ? BTree2.FILTERED_CHUNKS : BTree2.CHUNKS)
                .forEach(record -> visitor.accept(record(record)), lost);
      }
    } catch (Defect e) {
      lost.accept(e);
    }
  }

  /** The chunks of a leaf of a version 1 B-tree, which must suit this dataset in every way. */
  List<StoredChunk> oldLeaf(long address) throws Defect {
    long start = 8 + 2L * file.offsetSize();
    int keySize = 16 + 8 * space.rank();
    long count = file.peek(address, start, "B-tree node").signature("TREE").skip(2).u16();
    Block in = file.peek(address + start, count * (keySize + file.offsetSize()), "B-tree node");
    List<StoredChunk> chunks = new ArrayList<>();
    Key last = null;
    while (in.remaining() > 0) {
      Key key = key(in.take(keySize));
      List<Long> position = List.copyOf(key.scaled().subList(0, space.rank()));
      in.require(
          key.scaled().get(space.rank()) == 0
              && (last == null || last.compareTo(key) < 0)
              && (filtered ? key.size() > 0 : key.size() == layout.bytes()),
          "belongs to another dataset");
      chunks.add(new StoredChunk(position, in.address(), key.size(), key.mask()));
      last = key;
    }
    return chunks;
  }

  private StoredChunk single() {
    List<Long> origin = Collections.nCopies(space.rank(), 0L);
    return new StoredChunk(origin, layout.address(), layout.singleSize(), layout.singleMask());
  }

  /** Every chunk up to the maximum shape has its place, one after the other. */
  private void implicit(Consumer<StoredChunk> visitor) throws Defect {
    file.locate(layout.address(), 0, "first chunk");
    long pastTheEnd = 0;
    long address = layout.address();
    for (long index = 0; space.elements() > 0; index++, address += layout.bytes()) {
      List<Long> position = position(index);
      if (position.get(0) > (space.shape().get(0) - 1) / layout.shape().get(0)) {
        return;
      }
      if ((address < 0 || address > file.size()) && ++pastTheEnd > MAX_PAST_THE_END) {
        throw Defect.damaged(
            FindingKind.TRUNCATED, "the dataset's chunks run past the end of the file");
      }
      visitor.accept(new StoredChunk(position, address, layout.bytes(), 0));
    }
  }

  /** Arrays number the chunks of the maximum shape, with the unlimited dimension slowest. */
  List<Long> position(long index) throws Defect {
    Long[] position = new Long[space.rank()];
    for (int i = space.rank() - 1; i > 0; i--) {
      int axis = axes.get(i);
      long maximum = space.maxShape().get(axis);
      if (maximum <= 0) {
        throw Defect.damaged(
            FindingKind.BAD_METADATA, "the chunk index does not suit the dataset's shape");
      }
      long count = (maximum - 1) / layout.shape().get(axis) + 1;
      position[axis] = index % count;
      index /= count;
    }
    position[axes.get(0)] = index;
    return List.of(position);
  }

  StoredChunk record(Block in) throws Defect {
    long address = in.address();
    Block sizeAndMask = in.take(in.remaining() - 8L * space.rank());
    Long[] position = new Long[space.rank()];
    for (int i = 0; i < position.length; i++) {
      position[i] = in.unsigned(8);
    }
    return entry(List.of(position), address, sizeAndMask);
  }

  /** The size field takes what the mask leaves, which also serves layout version 5's wider one. */
  StoredChunk entry(List<Long> position, long address, Block in) throws Defect {
    int width = in.remaining() - 4;
    in.require(filtered ? width >= 1 && width <= 8 : width == -4, "does not suit the filters");
    return filtered
        ? new StoredChunk(position, address, in.unsigned(width), (int) in.u32())
        : new StoredChunk(position, address, layout.bytes(), 0);
  }

  private void oldTree(Consumer<StoredChunk> visitor, Consumer<Defect> lost) throws Defect {
    int rank = space.rank();
    new BTree1<>(file, BTree1.CHUNKS, 16 + 8 * rank, this::key)
        .forEach(
            layout.address(),
            child -> {
              Key key = child.key();
              key.origin()
                  .require(
                      key.scaled().get(rank) == 0
                          && key.compareTo(child.low()) >= 0
                          && key.compareTo(child.high()) < 0,
                      "holds chunks that are out of order");
              List<Long> position = List.copyOf(key.scaled().subList(0, rank));
              visitor.accept(new StoredChunk(position, child.address(), key.size(), key.mask()));
            },
            lost);
  }

  private Key key(Block in) throws Defect {
    long size = in.u32();
    int mask = (int) in.u32();
    Long[] scaled = new Long[space.rank() + 1];
    for (int i = 0; i < scaled.length; i++) {
      long step = i < space.rank() ? layout.shape().get(i) : layout.elementSize();
      long offset = in.unsigned(8);
      in.require(Long.remainderUnsigned(offset, step) == 0, "places a chunk off the grid");
      scaled[i] = Long.divideUnsigned(offset, step);
    }
    return new Key(in, size, mask, List.of(scaled));
  }

  /** A key of the old tree. Its last coordinate counts elements, and is zero for a real chunk. */
  private record Key(Block origin, long size, int mask, List<Long> scaled)
      implements Comparable<Key> {
    @Override
    public int compareTo(Key other) {
      int order = 0;
      for (int i = 0; order == 0 && i < scaled.size(); i++) {
        order = Long.compareUnsigned(scaled.get(i), other.scaled.get(i));
      }
      return order;
    }
  }
}
