package dev.chunkwatch.formats.salvage.hdf5.write;

import dev.chunkwatch.formats.check.Finding.Range;
import dev.chunkwatch.formats.hdf5.dataset.ChunkGrid;
import dev.chunkwatch.formats.hdf5.dataset.Dataset;
import dev.chunkwatch.formats.hdf5.dataset.Layout;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.MessageType;
import dev.chunkwatch.formats.salvage.Certainty;
import dev.chunkwatch.formats.salvage.RecoveryCounter;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.hdf5.claim.ClaimValidator;
import dev.chunkwatch.formats.salvage.hdf5.claim.SortedClaims;
import dev.chunkwatch.formats.salvage.hdf5.model.Claim;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.salvage.hdf5.model.MessageEncoder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Decides between the claims on each dataset, and points its header at the chunks that are kept.
 */
public final class ClaimResolver {
  /** A version 1 B-tree has four bytes for a chunk's size. */
  private static final long MAX_CHUNK_BYTES = 0xffffffffL;

  private final Hdf5File file;
  private final SalvageInput input;
  private final AddressSpace space;
  private final ClaimValidator validator;
  private final DamageFilter damage;
  private final SortedClaims settled;
  private final MessageEncoder messages;
  private final boolean unfinished;
  private @Nullable LatestChunkVersion pending;

  /** With {@code unfinished}, the writer may have died with a later version in its cache. */
  public ClaimResolver(
      Hdf5File file,
      SalvageInput input,
      AddressSpace space,
      ClaimValidator validator,
      DamageFilter damage,
      SortedClaims settled,
      boolean unfinished) {
    this.file = file;
    this.input = input;
    this.space = space;
    this.validator = validator;
    this.damage = damage;
    this.settled = settled;
    this.messages = new MessageEncoder(file);
    this.unfinished = unfinished;
  }

  /** The first pass, for every dataset in order: keeps the last sound version of each chunk. */
  public void settle(DatasetRecovery recovery, SortedClaims claims) throws IOException {
    forEachLatest(
        recovery,
        claims,
        latest -> {
          if (!recovery.isChunked() || recovery.grid().contains(latest.position())) {
            Claim claim = latest.result();
            if (damage.rejects(recovery, claim.position())) {
              recovery.markDamaged();
            } else if (claim.certainty() == Certainty.LOST) {
              recovery.markDamaged();
              // Only some of its values may be lost. The second pass copies the others.
              if (recovery.dataset().type().usesHeap() && latest.isConfirmed()) {
                settled.add(recovery, claim);
              }
            } else {
              settled.add(recovery, claim);
              recovery.kept().add(claim, recovery.growthAxis());
            }
          }
        });
  }

  /** Takes the place of {@link #resolve} for a dataset that is withdrawn. */
  public void skip(DatasetRecovery recovery) throws IOException {
    settled.drain(recovery, claim -> {});
  }

  /** The second pass, once the dataset has its final shape. */
  public SalvageReport.Array resolve(DatasetRecovery recovery) throws IOException {
    SalvageReport.Array result = recovery.isChunked() ? chunked(recovery) : whole(recovery);
    Dataset dataset = recovery.dataset();
    if (!result.shape().equals(dataset.space().shape())) {
      recovery.node().replace(messages.dataspace(result.shape(), dataset.space().maxShape()));
    }
    if (recovery.absent().isPresent()) {
      result = recovery.absent().get().addTo(result, recovery.growthAxis(), recovery.chunk());
    }
    if (validator.isFillValueLost(recovery)) {
      recovery.node().remove(MessageType.OLD_FILL_VALUE);
      recovery.node().replace(messages.fill(ByteBuffer.allocate(0), recovery.isChunked()));
    } else if (result.lost().chunks() > 0 && !(dataset.layout() instanceof Layout.Compact)) {
      // The writer may have told HDF5 never to fill, and a read would then return stray memory.
      recovery.node().replace(messages.fill(recovery.fill(), recovery.isChunked()));
    }
    return result;
  }

  private SalvageReport.Array chunked(DatasetRecovery recovery) throws IOException {
    if (recovery.bytes() > MAX_CHUNK_BYTES) {
      throw new IOException(
          recovery.name() + " has chunks of 4 GiB or more, which salvage cannot index");
    }
    ChunkGrid grid = recovery.grid();
    RecoveryCounter counter = new RecoveryCounter(grid);
    long elementSize = recovery.dataset().type().size();
    IndexWriter index = new IndexWriter(space, file, recovery.chunk(), elementSize);
    settled.drain(
        recovery,
        claim -> {
          if (!grid.contains(claim.position())) {
            return;
          }
          if (claim.certainty() != Certainty.LOST) {
            index.add(claim);
            counter.add(
                claim.position(),
                damage.suspects(claim) || isInDoubt(recovery, claim)
                    ? Certainty.INFERRED
                    : claim.certainty());
          } else {
            SurvivingValues.copy(recovery, claim, input, validator, space)
                .ifPresent(
                    copy -> {
                      index.add(unfiltered(recovery, claim.position(), copy));
                      counter.add(claim.position(), Certainty.INFERRED);
                    });
          }
        });
    recovery.node().replace(messages.chunked(index.finish(), recovery.chunk(), elementSize));
    return counter.finish(recovery.name());
  }

  private Claim unfiltered(
      DatasetRecovery recovery, List<Long> position, SurvivingValues.Copy copy) {
    int skipAll = (int) ((1L << recovery.dataset().filters().size()) - 1);
    long offset = file.superblock().base() + copy.address();
    return new Claim(
        position, offset, recovery.bytes(), skipAll, OptionalInt.empty(), Certainty.INFERRED, true);
  }

  private boolean isInDoubt(DatasetRecovery recovery, Claim claim) {
    List<Long> position = claim.position();
    if (claim.crc32c().isEmpty()) {
      // The index vouches for a chunk only as far as the shape that was flushed with it.
      ChunkGrid flushed = recovery.flushedGrid();
      if (recovery.doubt().isPresent()
          || recovery.isUnproven()
          || !flushed.contains(position)
          || hasGrown(flushed.region(position), recovery.grid().region(position))) {
        return true;
      }
    }
    return unfinished && recovery.isAtFront(position) && validator.endsInFill(recovery, claim);
  }

  private static boolean hasGrown(List<Range> flushed, List<Range> now) {
    return IntStream.range(0, now.size())
        .anyMatch(axis -> now.get(axis).stop() > flushed.get(axis).stop());
  }

  private SalvageReport.Array whole(DatasetRecovery recovery) throws IOException {
    Dataset dataset = recovery.dataset();
    List<Long> shape = dataset.space().shape();
    long rows = shape.isEmpty() ? 1 : shape.get(0);
    List<Claim> found = new ArrayList<>();
    List<SurvivingValues.Copy> copies = new ArrayList<>();
    settled.drain(
        recovery,
        claim -> {
          if (claim.certainty() == Certainty.LOST) {
            SurvivingValues.copy(recovery, claim, input, validator, space).ifPresent(copies::add);
          } else {
            found.add(claim);
          }
        });
    if (!(dataset.layout() instanceof Layout.Contiguous)
        || !recovery.holdsItsOwnData()
        || dataset.space().elements() == 0) {
      boolean hasValues = recovery.holdsItsOwnData() && dataset.space().elements() > 0;
      boolean inDoubt = (hasValues && damage.suspectsUnconfirmed()) || recovery.doubt().isPresent();
      return RecoveryCounter.whole(recovery.name(), shape, inDoubt ? 0 : rows, rows);
    } else if (!copies.isEmpty()) {
      SurvivingValues.Copy copy = copies.get(0);
      long perRow = dataset.space().elements() / rows;
      long sure = damage.suspectsUnconfirmed() ? 0 : Math.min(copy.intact(), copy.kept()) / perRow;
      recovery.node().replace(messages.contiguous(copy.address(), recovery.bytes()));
      return RecoveryCounter.whole(
          recovery.name(), shape, sure, (copy.kept() + perRow - 1) / perRow);
    }
    Claim claim =
        found.stream()
            .findFirst()
            .or(() -> beforeCut(recovery))
            .orElse(Claim.inferred(List.of(), 0, 0));
    long rowBytes = recovery.bytes() / rows;
    long kept = claim.size() / rowBytes;
    long address = Block.UNDEFINED;
    if (kept == rows) {
      address = space.keep(claim.offset(), recovery.bytes());
    } else if (kept > 0) {
      address =
          space.pad(input, claim.offset(), kept * rowBytes, recovery.bytes(), recovery.fill());
    }
    recovery.node().replace(messages.contiguous(address, recovery.bytes()));
    boolean proven = claim.crc32c().isPresent() || !recovery.isUnproven();
    boolean suspect = kept > 0 && damage.suspects(claim);
    long sure = proven && !suspect && claim.certainty() == Certainty.RECOVERED ? kept : 0;
    if (unfinished) {
      // HDF5 allocates all rows at once, so a row that is in the file need not have been written.
      int itemSize = (int) dataset.type().size();
      sure = input.finishedRows(claim.offset(), sure, rowBytes, itemSize, dataset.fill().value());
    }
    return RecoveryCounter.whole(recovery.name(), shape, sure, kept);
  }

  /** What there is of a contiguous dataset within which the file ends. */
  private Optional<Claim> beforeCut(DatasetRecovery recovery) {
    return recovery
        .lastReached()
        .filter(data -> data.offset() < input.size() && !input.holds(data.offset(), data.size()))
        .filter(data -> !recovery.dataset().type().usesHeap())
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

  private void forEachLatest(
      DatasetRecovery recovery, SortedClaims claims, Consumer<LatestChunkVersion> visitor)
      throws IOException {
    claims.drain(
        recovery,
        claim -> {
          if (pending != null && pending.position().equals(claim.position())) {
            pending.add(claim);
          } else {
            Optional.ofNullable(pending).ifPresent(visitor);
            pending = new LatestChunkVersion(recovery, validator, claim);
          }
        });
    Optional.ofNullable(pending).ifPresent(visitor);
    pending = null;
  }
}
