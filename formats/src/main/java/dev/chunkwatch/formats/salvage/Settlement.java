package dev.chunkwatch.formats.salvage;

import dev.chunkwatch.formats.hdf5.ChunkGrid;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Dataset;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.Layout;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Decides between the claims on each dataset, and points its header at the chunks that stand. */
final class Settlement {
  /** A version 1 B-tree has four bytes for a chunk's size. */
  private static final long LARGEST_CHUNK = 0xffffffffL;

  private final Hdf5File file;
  private final Input input;
  private final Space space;
  private final Judge judge;
  private final Claims claims;
  private final Messages messages;
  private final boolean unfinished;
  private @Nullable Latest pending;

  /** With {@code unfinished}, the writer may have died with a later version in its cache. */
  Settlement(
      Hdf5File file, Input input, Space space, Judge judge, Claims claims, boolean unfinished) {
    this.file = file;
    this.input = input;
    this.space = space;
    this.judge = judge;
    this.claims = claims;
    this.messages = new Messages(file);
    this.unfinished = unfinished;
  }

  SalvageReport.Array settle(Rescue rescue) throws IOException {
    SalvageReport.Array result = rescue.isChunked() ? chunked(rescue) : whole(rescue);
    Dataset dataset = rescue.dataset();
    if (!result.shape().equals(dataset.space().shape())) {
      rescue.node().replace(messages.dataspace(result.shape(), dataset.space().maxShape()));
    }
    if (judge.hasLostItsFill(rescue)) {
      rescue.node().remove(MessageType.OLD_FILL_VALUE);
      rescue.node().replace(messages.fill(ByteBuffer.allocate(0), rescue.isChunked()));
    } else if (result.lost().chunks() > 0 && !(dataset.layout() instanceof Layout.Compact)) {
      // The writer may have told HDF5 never to fill, and a read would then return stray memory.
      rescue.node().replace(messages.fill(dataset.fill().value(), rescue.isChunked()));
    }
    return result;
  }

  private SalvageReport.Array chunked(Rescue rescue) throws IOException {
    if (rescue.bytes() > LARGEST_CHUNK) {
      throw new IOException(
          rescue.name() + " has chunks of 4 GiB or more, which salvage cannot index");
    }
    ChunkGrid grid = rescue.grid();
    Tally tally = new Tally(grid);
    long elementSize = rescue.dataset().type().size();
    IndexWriter index = new IndexWriter(space, file, rescue.chunk(), elementSize);
    forEachLatest(
        rescue,
        latest -> {
          Claim claim = grid.contains(latest.position()) ? latest.result() : null;
          if (claim != null && claim.certainty() != Certainty.LOST) {
            index.add(claim);
            tally.add(
                claim.position(),
                isInDoubt(rescue, claim) ? Certainty.INFERRED : claim.certainty());
          }
        });
    rescue.node().replace(messages.chunked(index.finish(), rescue.chunk(), elementSize));
    return tally.finish(rescue.name());
  }

  private boolean isInDoubt(Rescue rescue, Claim claim) {
    List<Long> position = claim.position();
    if (claim.crc32c().isEmpty()) {
      // The index vouches for a chunk only as far as the shape that was flushed with it.
      ChunkGrid flushed = rescue.flushedGrid();
      if (rescue.doubt().isPresent()
          || !flushed.contains(position)
          || !flushed.region(position).equals(rescue.grid().region(position))) {
        return true;
      }
    }
    return unfinished && rescue.isAtFront(position) && judge.endsInFill(rescue, claim);
  }

  private SalvageReport.Array whole(Rescue rescue) throws IOException {
    Dataset dataset = rescue.dataset();
    List<Long> shape = dataset.space().shape();
    long rows = shape.isEmpty() ? 1 : shape.get(0);
    List<Claim> found = new ArrayList<>();
    forEachLatest(rescue, latest -> found.add(latest.result()));
    if (!(dataset.layout() instanceof Layout.Contiguous)
        || !rescue.holdsItsOwnData()
        || dataset.space().elements() == 0) {
      return Tally.whole(rescue.name(), shape, rows, rows);
    }
    Claim claim =
        found.stream()
            .filter(data -> data.certainty() != Certainty.LOST)
            .findFirst()
            .or(() -> beforeCut(rescue))
            .orElse(Claim.inferred(List.of(), 0, 0));
    long rowBytes = rescue.bytes() / rows;
    long kept = claim.size() / rowBytes;
    long address = Block.UNDEFINED;
    if (kept == rows) {
      address = claim.offset() - file.superblock().base();
    } else if (kept > 0) {
      address =
          space.pad(input, claim.offset(), kept * rowBytes, rescue.bytes(), dataset.fill().value());
    }
    rescue.node().replace(messages.contiguous(address, rescue.bytes()));
    long sure = claim.certainty() == Certainty.RECOVERED ? kept : 0;
    if (unfinished) {
      // Room is given for all rows at once, so being there does not show that one was written.
      int itemSize = (int) dataset.type().size();
      sure = input.finishedRows(claim.offset(), sure, rowBytes, itemSize, dataset.fill().value());
    }
    return Tally.whole(rescue.name(), shape, sure, kept);
  }

  /** What there is of a contiguous dataset within which the file ends. */
  private Optional<Claim> beforeCut(Rescue rescue) {
    return rescue
        .lastReached()
        .filter(data -> data.offset() < input.size() && !input.holds(data.offset(), data.size()))
        .filter(data -> !rescue.dataset().type().usesHeap())
        .map(
            data ->
                new Claim(
                    List.of(),
                    data.offset(),
                    input.size() - data.offset(),
                    0,
                    data.crc32c(),
                    data.certainty(),
                    false));
  }

  private void forEachLatest(Rescue rescue, Consumer<Latest> visitor) throws IOException {
    claims.drain(
        rescue,
        claim -> {
          if (pending != null && pending.position().equals(claim.position())) {
            pending.add(claim);
          } else {
            Optional.ofNullable(pending).ifPresent(visitor);
            pending = new Latest(rescue, judge, claim);
          }
        });
    Optional.ofNullable(pending).ifPresent(visitor);
    pending = null;
  }
}
