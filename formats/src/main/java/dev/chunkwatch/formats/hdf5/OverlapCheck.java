package dev.chunkwatch.formats.hdf5;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.hdf5.dataset.ChunkGrid;
import dev.chunkwatch.formats.hdf5.dataset.ChunkIndex;
import dev.chunkwatch.formats.hdf5.dataset.Dataset;
import dev.chunkwatch.formats.hdf5.dataset.Layout;
import dev.chunkwatch.formats.hdf5.dataset.StoredChunk;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.ObjectHeader;
import dev.chunkwatch.schemas.FindingKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Finds data that shares bytes with other data or with metadata. Only ranges are kept, so the
 * indexes are read a second time to name what overlaps.
 */
final class OverlapCheck {
  private final Hdf5CheckContext check;
  private final List<Owner> owners = new ArrayList<>();
  private final ByteRanges claimed = ByteRanges.findingOverlaps(0);

  OverlapCheck(Hdf5CheckContext check) {
    this.check = check;
  }

  Owner owner(ObjectPath path, long header) {
    return new Owner(path, header);
  }

  /** A dataset, which claims the bytes that hold its data. */
  final class Owner {
    private final ObjectPath path;
    private final long header;
    private boolean listed;

    private Owner(ObjectPath path, long header) {
      this.path = path;
      this.header = header;
    }

    void claim(long position, long length) {
      if (!listed) {
        listed = owners.add(this);
      }
      claimed.add(position, position + length);
    }
  }

  /** A chunk, or without a position all of a contiguous dataset. */
  private record Piece(Owner owner, long start, long end, Supplier<Finding> overlapping) {}

  void report() {
    for (ByteRanges window = claimed; ; ) {
      window.addUnionOf(check.metadata());
      window.overlaps().ifPresent(this::name);
      if (window.ceiling() == Long.MAX_VALUE) {
        return;
      }
      ByteRanges next = ByteRanges.findingOverlaps(window.ceiling());
      forEachPiece(piece -> next.add(piece.start(), piece.end()));
      window = next;
    }
  }

  private void name(ByteRanges overlapping) {
    forEachPiece(
        piece -> {
          if (overlapping.intersects(piece.start(), piece.end())) {
            check.report(piece.overlapping().get().inArray(piece.owner().path.toString()));
          }
        });
  }

  private void forEachPiece(Consumer<Piece> visitor) {
    Hdf5File file = check.file().unobserved();
    Finding overlap =
        Finding.of(
            FindingKind.OVERLAP,
            Outcome.DAMAGED,
            "the data shares bytes with other data or metadata");
    for (Owner owner : owners) {
      Dataset dataset;
      try {
        dataset = Dataset.of(file, ObjectHeader.read(file, owner.header, reported -> {}));
      } catch (Defect e) {
        check.report(e.finding().inArray(owner.path.toString()));
        continue;
      }
      if (dataset.layout() instanceof Layout.Contiguous whole) {
        piece(owner, whole.address(), dataset.bytes(), () -> overlap).ifPresent(visitor);
      } else if (dataset.layout() instanceof Layout.Chunked layout) {
        ChunkGrid grid = new ChunkGrid(dataset.space().shape(), layout.shape());
        Consumer<StoredChunk> each =
            chunk -> {
              List<Long> at = chunk.position();
              Supplier<Finding> finding = () -> overlap.atChunk(at).covering(grid.region(at));
              if (grid.contains(at)) {
                piece(owner, chunk.address(), chunk.size(), finding).ifPresent(visitor);
              }
            };
        new ChunkIndex(file, dataset, layout).forEach(each, reported -> {});
      }
    }
  }

  private Optional<Piece> piece(Owner owner, long address, long size, Supplier<Finding> finding) {
    try {
      long start = check.file().locate(address, size, "data");
      return Optional.of(new Piece(owner, start, start + size, finding));
    } catch (Defect alreadyReported) {
      return Optional.empty();
    }
  }
}
