package dev.chunkwatch.formats.hdf5;

import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.ChunkCheck;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.Piece;
import dev.chunkwatch.formats.check.ReadFailures;
import dev.chunkwatch.formats.check.ValueSink;
import dev.chunkwatch.formats.codec.Decoded;
import dev.chunkwatch.formats.hdf5.dataset.AbsentChunkFinder;
import dev.chunkwatch.formats.hdf5.dataset.ChunkGrid;
import dev.chunkwatch.formats.hdf5.dataset.ChunkIndex;
import dev.chunkwatch.formats.hdf5.dataset.Dataset;
import dev.chunkwatch.formats.hdf5.dataset.HeapReferences;
import dev.chunkwatch.formats.hdf5.dataset.Layout;
import dev.chunkwatch.formats.hdf5.dataset.StoredChunk;
import dev.chunkwatch.formats.hdf5.filter.Filter;
import dev.chunkwatch.formats.hdf5.filter.FilterPipeline;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;

/** Goes through a chunk index, and has each chunk checked and each gap reported. */
final class ChunkedDatasetCheck {
  private static final int ALL_FILTERS = -1;

  private final Hdf5CheckContext check;
  private final String name;
  private final Dataset dataset;
  private final Layout.Chunked layout;
  private final HeapReferences references;
  private final OverlapCheck.Owner owner;
  private final ValueSink values;
  private final long[] chunkShape;
  private final ByteSource source;
  private final ChunkGrid grid;
  private final FilterPipeline pipeline;
  private final long workingBytes;
  private final Optional<Filter> unsupported;
  private boolean anyStored;
  private boolean indexLost;
  private boolean indexWhole = true;

  ChunkedDatasetCheck(
      Hdf5CheckContext check,
      String name,
      Dataset dataset,
      Layout.Chunked layout,
      HeapReferences references,
      OverlapCheck.Owner owner,
      ValueSink values) {
    this.check = check;
    this.name = name;
    this.dataset = dataset;
    this.layout = layout;
    this.references = references;
    this.owner = owner;
    this.values = values;
    this.chunkShape = layout.shape().stream().mapToLong(edge -> edge).toArray();
    this.source = check.file().source();
    this.grid = new ChunkGrid(dataset.space().shape(), layout.shape());
    this.pipeline = new FilterPipeline(dataset.filters(), layout.bytes());
    this.workingBytes = pipeline.workingBytes(dataset.type().usesHeap());
    this.unsupported = dataset.filters().stream().filter(f -> !f.isSupported()).findFirst();
  }

  void run(boolean dataless) {
    ChunkIndex index = new ChunkIndex(check.file(), dataset, layout);
    AbsentChunkFinder gaps =
        new AbsentChunkFinder(grid, index.axes(), region -> gap(region, dataless));
    List<Long> counts = IntStream.range(0, grid.shape().size()).mapToObj(grid::count).toList();
    check.inspection().foundGrid(name, counts);
    index.forEach(
        chunk -> listed(chunk, gaps),
        defect -> {
          indexLost = true;
          indexWhole = false;
          report(defect.finding());
        });
    gaps.finish();
    if (indexWhole) {
      check.inspection().listedGrid(name);
    }
    if (anyStored) {
      dataset.filters().forEach(filter -> check.foundFilter(filter, name));
    }
    if (anyStored && unsupported.isPresent()) {
      report(unsupported.get().unsupported().finding());
    }
  }

  private void listed(StoredChunk chunk, AbsentChunkFinder gaps) {
    check.countWork(1);
    List<Long> position = chunk.position();
    if (!grid.contains(position)) {
      // A chunk outside the shape is reported only in a closed file, as a writer may flush an index
      // before the new shape, and only in an index that has no checksum to show damage.
      if (layout.index() == Layout.Index.BTREE1 && !check.file().superblock().unclosed()) {
        report(outsideTheShape(position).atChunk(position));
      }
    } else if (gaps.stored(position)) {
      indexLost = false;
      anyStored = true;
      try {
        submit(chunk);
      } catch (Defect e) {
        report(e.finding().atChunk(position).covering(grid.region(position)));
      }
    } else {
      report(badIndex("the chunk is listed twice or out of order").atChunk(position));
    }
  }

  /** HDF5 takes a direct write of a chunk that starts at the edge, but of none further out. */
  private Finding outsideTheShape(List<Long> position) {
    return grid.touches(position)
        ? Finding.of(
            FindingKind.UNREACHABLE_CHUNKS,
            Outcome.UNVERIFIED,
            "the chunk lies just past the dataset's shape: it was written before a resize that"
                + " never came, or the shape is wrong")
        : badIndex("the chunk lies outside the dataset's shape");
  }

  private void submit(StoredChunk stored) throws Defect {
    long size = stored.size();
    long offset = check.file().locate(stored.address(), size, "chunk");
    check.countWork(size);
    owner.claim(offset, size);
    List<Long> position = stored.position();
    Chunk chunk = new Chunk(name, position, grid.region(position), null, offset, size);
    int mask = layout.filtersEdges() || !grid.overhangs(position) ? stored.mask() : ALL_FILTERS;
    boolean filtered = Integer.numberOfTrailingZeros(~mask) < dataset.filters().size();
    if (filtered ? size == 0 : size != layout.bytes()) {
      throw Defect.damaged(
          FindingKind.WRONG_SIZE,
          "the index gives " + size + " bytes to a chunk of " + layout.bytes());
    }
    Piece piece = Piece.of(values, chunk.region());
    if (filtered || dataset.type().usesHeap()) {
      check
          .inspection()
          .check(
              chunk,
              source,
              new Decoding(pipeline.at(position, grid.chunk(), grid.shape()), piece, offset, mask));
    } else {
      check.inspection().read(chunk, source, piece.plainCheck(chunkShape, layout.elementSize()));
    }
  }

  /**
   * Reports chunks that the index does not list. After a lost part of the index they are
   * unreachable, and otherwise absent.
   */
  private void gap(List<Range> region, boolean dataless) {
    if (indexLost) {
      String detail = "the part of the index that lists these chunks is lost";
      report(
          Finding.of(FindingKind.UNREACHABLE_CHUNKS, Outcome.UNVERIFIED, detail).covering(region));
    } else if (!dataless) {
      String detail = "these chunks were never stored, and read as the fill value";
      Finding absent = Finding.of(FindingKind.ABSENT_CHUNKS, Outcome.INTACT, detail);
      check.inspection().absent(absent.inArray(name).covering(region));
      values.absent(region, layout.shape());
    }
  }

  private void report(Finding finding) {
    check.report(finding.inArray(name));
  }

  private static Finding badIndex(String detail) {
    return Finding.of(FindingKind.BAD_METADATA, Outcome.DAMAGED, detail);
  }

  private final class Decoding implements ChunkCheck {
    private final FilterPipeline pipeline;
    private final Piece piece;
    private final long offset;
    private final int mask;

    Decoding(FilterPipeline pipeline, Piece piece, long offset, int mask) {
      this.pipeline = pipeline;
      this.piece = piece;
      this.offset = offset;
      this.mask = mask;
    }

    @Override
    public long workingBytes() {
      return workingBytes;
    }

    @Override
    public boolean check(ByteBuffer stored) throws Defect {
      try {
        if (!dataset.type().usesHeap() || unsupported.isPresent()) {
          Decoded decoded = pipeline.inspect(stored, mask);
          if (decoded.isKept() && decoded.size() == layout.bytes()) {
            piece.show(decoded.bytes(), chunkShape, layout.elementSize(), decoded.shuffle());
          }
          return decoded.vouched();
        }
        references.check(dataset.type(), pipeline.decode(stored, mask).bytes());
        // The values themselves are in the heap, where no checksum covers them.
        return false;
      } catch (Defect e) {
        if (!check.file().superblock().swmr()) {
          throw new Defect(check.allowingForWriter(e.finding()));
        }
        // A SWMR writer never reuses space, so the defect stands unless these bytes have changed.
        throw isStillThere(stored) ? e : new Defect(Hdf5CheckContext.asChanged(e.finding()));
      } catch (UncheckedIOException e) {
        throw new Defect(
            ReadFailures.finding("the global heap", Objects.requireNonNull(e.getCause())));
      }
    }

    private boolean isStillThere(ByteBuffer stored) {
      ByteBuffer again = ByteBuffer.allocate(1 << 16);
      for (int at = 0; at < stored.remaining(); at += again.limit()) {
        try {
          source.read(
              offset + at,
              again.clear().limit(Math.min(again.capacity(), stored.remaining() - at)));
        } catch (IOException e) {
          return false;
        }
        if (!again.flip().equals(stored.slice(stored.position() + at, again.limit()))) {
          return false;
        }
      }
      return true;
    }
  }
}
