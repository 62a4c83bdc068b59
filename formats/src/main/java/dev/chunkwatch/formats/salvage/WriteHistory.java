package dev.chunkwatch.formats.salvage;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.function.Consumer;

/** What capture saw a job do to the present generation of one HDF5 file. */
public interface WriteHistory {
  /** The maximum size of a dimension that has none. */
  long UNLIMITED = -1;

  /** The datasets that the job created or opened, each once. */
  List<Dataset> datasets() throws IOException;

  /**
   * Streams every successful raw write in the order it was made, metadata included. May be called
   * more than once.
   */
  void forEachWrite(Consumer<Write> visitor) throws IOException;

  /** Whether no event was dropped. Otherwise a chunk may have a later version that is not known. */
  boolean complete();

  /** Whether the last writer that was seen closed the file. */
  boolean closed();

  /** Whether what was at this path has been deleted, moved away or shrunk. */
  boolean disturbed(String path);

  /** Whether only a writer before the last was seen to change this dataset. */
  boolean isEarlier(String path);

  /** The offset at which a contiguous dataset was given room. */
  OptionalLong allocatedOffset(String path);

  /**
   * One of the datasets' shape, grown to whole chunks where chunks were written beyond it. That
   * happens if capture missed a change of shape.
   */
  default List<Long> writtenShape(Dataset dataset) {
    return dataset.shape();
  }

  /** Whether ranks wrote it, so that its writes are {@link RankPart}s. */
  default boolean isParallel(Dataset dataset) {
    return false;
  }

  /** By path, why the history cannot bring a dataset's data back. */
  default Map<String, String> leftOut() {
    return Map.of();
  }

  /**
   * A dataset as it was last seen.
   *
   * @param path from the root group, with or without a leading slash
   * @param type what {@code H5Tencode} gives
   * @param chunk the shape of a chunk; empty unless the storage is chunked
   * @param fill one element of that type; empty for the default
   */
  record Dataset(
      String path,
      ByteBuffer type,
      List<Long> shape,
      List<Long> maxShape,
      Storage storage,
      List<Long> chunk,
      List<Filter> filters,
      ByteBuffer fill) {
    public Dataset at(String other) {
      return new Dataset(other, type, shape, maxShape, storage, chunk, filters, fill);
    }

    public Dataset withType(ByteBuffer other) {
      return new Dataset(path, other, shape, maxShape, storage, chunk, filters, fill);
    }
  }

  /** How a dataset's elements are stored. */
  enum Storage {
    COMPACT,
    CONTIGUOUS,
    CHUNKED
  }

  /** A filter as the dataset stores it, which is after HDF5 has added its own client data. */
  record Filter(int id, int flags, List<Long> clientData) {}

  /** Bytes written at an offset from the start of the file. */
  record Write(long offset, long length, OptionalInt crc32c, Origin origin) {}

  /** What is known of the reason for a write. */
  sealed interface Origin {}

  /**
   * The write is known to be this chunk, or a part of it.
   *
   * @param position its place in the chunk grid
   * @param mask a set bit for each filter that was skipped
   * @param earlier whether a writer before the last made it, so that one may have come between them
   *     unwatched
   */
  record Placed(String dataset, List<Long> position, int mask, boolean earlier) implements Origin {}

  /** The write was made during a call on this dataset. It may be metadata. */
  record During(String dataset) implements Origin {}

  /**
   * A rank wrote this through MPI-IO while it wrote to the dataset. Ranks' writes have no order.
   */
  record RankPart(String dataset) implements Origin {}

  /** No write, but the space of a chunk or, with no position, of a dataset that ranks write. */
  record RankSpace(String dataset, List<Long> position) implements Origin {}

  /** No call on a dataset was in progress, or none could be seen. */
  record Unknown() implements Origin {}
}
