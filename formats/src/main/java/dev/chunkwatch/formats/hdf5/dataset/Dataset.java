package dev.chunkwatch.formats.hdf5.dataset;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.filter.Filter;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.FilterParser;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.hdf5.structure.ObjectHeader;
import java.util.List;

/** All that an object header says about a dataset, checked to agree with itself. */
public record Dataset(
    Datatype type,
    Dataspace space,
    Layout layout,
    List<Filter> filters,
    FillValue fill,
    List<ExternalSegment> external) {

  public static Dataset of(Hdf5File file, ObjectHeader header) throws Defect {
    Block layout = header.body(file, MessageType.LAYOUT);
    Dataset dataset =
        new Dataset(
            Datatype.of(file, header),
            Dataspace.parse(header.body(file, MessageType.DATASPACE)),
            LayoutParser.parse(layout),
            header.has(MessageType.FILTER_PIPELINE)
                ? FilterParser.parse(header.body(file, MessageType.FILTER_PIPELINE))
                : List.of(),
            FillValue.of(file, header),
            header.has(MessageType.EXTERNAL_FILES)
                ? ExternalSegment.parse(file, header.body(file, MessageType.EXTERNAL_FILES))
                : List.of());
    dataset.requireAgreement(layout);
    return dataset;
  }

  /** Whether the dataset has elements, and room for them in one run of bytes. */
  public boolean isStoredWhole() {
    return space.elements() > 0
        && (layout instanceof Layout.Compact
            || (layout instanceof Layout.Contiguous whole
                && (whole.address() != Block.UNDEFINED || !external.isEmpty())));
  }

  /** The size of all elements, for a dataset that {@link #isStoredWhole}. */
  public long bytes() {
    return space.elements() * type.size();
  }

  private void requireAgreement(Block in) throws Defect {
    int fillSize = fill.value().remaining();
    in.require(fillSize == 0 || fillSize == type.size(), "goes with a fill value of another size");
    if (layout instanceof Layout.Chunked chunked) {
      in.require(chunked.shape().size() == space.rank(), "disagrees with the dataset's rank");
      in.require(chunked.elementSize() == type.size(), "disagrees with the size of an element");
    } else if (isStoredWhole()
        || (!(layout instanceof Layout.Virtual) && space.elements() <= Integer.MAX_VALUE)) {
      // Old libraries let a dataset that was never stored have more bytes than can be counted.
      long bytes = in.times(space.elements(), type.size());
      long stored =
          layout instanceof Layout.Compact compact
              ? compact.data().remaining()
              : ((Layout.Contiguous) layout).size();
      in.require(
          stored == bytes || stored == Block.UNDEFINED || !external.isEmpty(),
          "holds " + stored + " bytes where the dataset's shape and type need " + bytes);
    }
  }
}
