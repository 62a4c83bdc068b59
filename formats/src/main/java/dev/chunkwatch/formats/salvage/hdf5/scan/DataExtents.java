package dev.chunkwatch.formats.salvage.hdf5.scan;

import dev.chunkwatch.formats.hdf5.dataset.ChunkIndex;
import dev.chunkwatch.formats.hdf5.dataset.Dataset;
import dev.chunkwatch.formats.hdf5.dataset.Layout;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;

/** Lists where a dataset's own metadata says that its values are. */
public final class DataExtents {
  public interface Visitor {
    void visit(long address, long size);
  }

  private DataExtents() {}

  /** Returns whether the whole of its index could be read. */
  public static boolean forEach(Hdf5File file, Dataset dataset, Visitor visitor) {
    boolean[] whole = {true};
    if (dataset.layout() instanceof Layout.Chunked layout) {
      new ChunkIndex(file, dataset, layout)
          .forEach(chunk -> visitor.visit(chunk.address(), chunk.size()), lost -> whole[0] = false);
    } else if (dataset.layout() instanceof Layout.Contiguous layout
        && dataset.isStoredWhole()
        && dataset.external().isEmpty()) {
      visitor.visit(layout.address(), dataset.bytes());
    }
    return whole[0];
  }
}
