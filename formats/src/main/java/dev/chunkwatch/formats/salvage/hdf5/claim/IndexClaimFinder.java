package dev.chunkwatch.formats.salvage.hdf5.claim;

import dev.chunkwatch.formats.hdf5.dataset.ChunkIndex;
import dev.chunkwatch.formats.hdf5.dataset.Dataset;
import dev.chunkwatch.formats.hdf5.dataset.Layout;
import dev.chunkwatch.formats.hdf5.dataset.StoredChunk;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.salvage.Certainty;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.ZeroRuns;
import dev.chunkwatch.formats.salvage.hdf5.model.Claim;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;

/** Claims the data that the file's own metadata leads to. */
public final class IndexClaimFinder {
  private static final int ALL_FILTERS = -1;
  private static final int MIN_DIFFERENT_SIZES = 3;

  private final Hdf5File file;
  private final SalvageInput input;
  private final ClaimValidator validator;
  private final SortedClaims claims;
  private final SalvageNotes notes;
  private final boolean reusesSpace;
  private final Set<Long> sizes = new HashSet<>();

  /** With {@code reusesSpace}, the writer may have overwritten what the last flush pointed to. */
  public IndexClaimFinder(
      Hdf5File file,
      SalvageInput input,
      ClaimValidator validator,
      SortedClaims claims,
      SalvageNotes notes,
      boolean reusesSpace) {
    this.file = file;
    this.input = input;
    this.validator = validator;
    this.claims = claims;
    this.notes = notes;
    this.reusesSpace = reusesSpace;
  }

  /**
   * Claims a dataset's data, and says whether its bytes show that they are its own. Compressed
   * chunks do if they vary in length, since other data would not have just the lengths in the
   * index.
   */
  public boolean claim(DatasetRecovery recovery) {
    sizes.clear();
    claimAll(recovery);
    return sizes.size() >= MIN_DIFFERENT_SIZES;
  }

  private void claimAll(DatasetRecovery recovery) {
    Dataset dataset = recovery.dataset();
    if (dataset.layout() instanceof Layout.Chunked layout) {
      new ChunkIndex(file, dataset, layout)
          .forEach(
              chunk -> chunk(recovery, layout, chunk, Certainty.RECOVERED),
              lost -> {
                recovery.markDamaged();
                notes.add(
                    "a part of the index of " + recovery.name() + " is lost: " + lost.getMessage());
              });
      recovery.node().looseChunks().forEach(c -> chunk(recovery, layout, c, Certainty.INFERRED));
    } else if (dataset.layout() instanceof Layout.Contiguous whole
        && dataset.isStoredWhole()
        && recovery.holdsItsOwnData()) {
      long offset = file.superblock().base() + whole.address();
      add(
          recovery,
          new Claim(
              List.of(),
              offset,
              dataset.bytes(),
              0,
              OptionalInt.empty(),
              Certainty.RECOVERED,
              false));
    }
  }

  private void chunk(
      DatasetRecovery recovery, Layout.Chunked layout, StoredChunk chunk, Certainty atBest) {
    boolean filtered = layout.filtersEdges() || !recovery.flushedGrid().overhangs(chunk.position());
    long offset = file.superblock().base() + chunk.address();
    int mask = filtered ? chunk.mask() : ALL_FILTERS;
    Claim claim =
        new Claim(chunk.position(), offset, chunk.size(), mask, OptionalInt.empty(), atBest, true);
    if (!recovery.grid().contains(chunk.position())) {
      // The index was flushed later than the shape, or it has no checksum and is damaged.
      if (recovery.maxChunksAlongAxis() <= chunk.position().get(recovery.growthAxis())
          || !followsOn(recovery, chunk)) {
        notes.unplaced(1, chunk.size());
        return;
      }
      recovery.include(chunk.position());
    }
    Certainty certainty =
        validator.isStored(claim)
            ? validator.certaintyFromDecoding(recovery, claim)
            : Certainty.LOST;
    if (reusesSpace && recovery.isFiltered() && validator.isStored(claim)) {
      // A filtered chunk moves when it is written again, and another may take its space.
      boolean unfinished = recovery.flushedGrid().overhangs(chunk.position());
      if (certainty == Certainty.LOST || (mask == 0 && !fillsItsSpace(recovery, claim))) {
        certainty = Certainty.LOST;
        if (!unfinished) {
          recovery.doubt("the writer has reused the space of chunks that it wrote again");
        }
      } else if (unfinished) {
        certainty = Certainty.INFERRED;
      }
    }
    if (certainty == Certainty.RECOVERED && sizes.size() < MIN_DIFFERENT_SIZES) {
      sizes.add(chunk.size());
    }
    add(recovery, claim.atBest(certainty));
  }

  private static boolean followsOn(DatasetRecovery recovery, StoredChunk chunk) {
    int axis = recovery.growthAxis();
    return Long.compareUnsigned(chunk.position().get(axis), recovery.grid().count(axis)) <= 0;
  }

  /**
   * Whether the compressed stream is as long as the index says. Decoding does not show that, as
   * decompressors ignore bytes after a stream.
   */
  private boolean fillsItsSpace(DatasetRecovery recovery, Claim claim) {
    return StreamFraming.of(recovery)
        .map(
            framing ->
                framing.measure(input, claim.offset(), recovery.bytes())
                        + StreamFraming.trailer(recovery)
                    == claim.size())
        .orElse(true);
  }

  private void add(DatasetRecovery recovery, Claim found) {
    boolean zeroed = recovery.node().mayBeZeroed(found.offset(), found.size());
    if (zeroed) {
      notes.add(ZeroRuns.NOTE);
    }
    Claim claim = zeroed || recovery.doubt().isPresent() ? found.atBest(Certainty.INFERRED) : found;
    if (claim.offset() > 0 && claim.size() > 0) {
      if (input.holds(claim.offset(), claim.size()) || !recovery.isChunked()) {
        recovery.reached(claim);
      }
      claims.add(recovery, claim);
    }
  }
}
