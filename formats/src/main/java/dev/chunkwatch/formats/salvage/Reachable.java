package dev.chunkwatch.formats.salvage;

import dev.chunkwatch.formats.hdf5.ChunkGrid;
import dev.chunkwatch.formats.hdf5.structure.ChunkIndex;
import dev.chunkwatch.formats.hdf5.structure.Dataset;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.Layout;
import dev.chunkwatch.formats.hdf5.structure.StoredChunk;
import java.util.List;
import java.util.OptionalInt;

/** Claims the data that the file's own metadata leads to. */
final class Reachable {
  private static final int ALL_FILTERS = -1;

  private final Hdf5File file;
  private final Input input;
  private final Judge judge;
  private final Claims claims;
  private final Notes notes;
  private final boolean reusesSpace;

  /** With {@code reusesSpace}, the writer may have overwritten what the last flush pointed to. */
  Reachable(
      Hdf5File file, Input input, Judge judge, Claims claims, Notes notes, boolean reusesSpace) {
    this.file = file;
    this.input = input;
    this.judge = judge;
    this.claims = claims;
    this.notes = notes;
    this.reusesSpace = reusesSpace;
  }

  void claim(Rescue rescue) {
    Dataset dataset = rescue.dataset();
    if (dataset.layout() instanceof Layout.Chunked layout) {
      ChunkGrid grid = rescue.flushedGrid();
      new ChunkIndex(file, dataset, layout)
          .forEach(
              chunk ->
                  chunk(rescue, chunk, layout.filtersEdges() || !grid.overhangs(chunk.position())),
              lost ->
                  notes.add(
                      "a part of the index of "
                          + rescue.name()
                          + " is lost: "
                          + lost.getMessage()));
    } else if (dataset.layout() instanceof Layout.Contiguous whole
        && dataset.isStoredWhole()
        && rescue.holdsItsOwnData()) {
      long offset = file.superblock().base() + whole.address();
      add(
          rescue,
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

  private void chunk(Rescue rescue, StoredChunk chunk, boolean filtered) {
    long offset = file.superblock().base() + chunk.address();
    int mask = filtered ? chunk.mask() : ALL_FILTERS;
    Claim claim =
        new Claim(
            chunk.position(),
            offset,
            chunk.size(),
            mask,
            OptionalInt.empty(),
            Certainty.RECOVERED,
            true);
    if (!rescue.grid().contains(chunk.position())) {
      // The index was flushed after the shape; or, where no checksum would tell, it is damaged.
      if (rescue.room() <= chunk.position().get(rescue.axis()) || !followsOn(rescue, chunk)) {
        notes.unplaced(1, chunk.size());
        return;
      }
      rescue.include(chunk.position());
    }
    Certainty certainty = judge.isThere(claim) ? judge.decodes(rescue, claim) : Certainty.LOST;
    if (reusesSpace && rescue.isFiltered() && judge.isThere(claim)) {
      // A filtered chunk moves when it is written again, and another may take its space.
      boolean unfinished = rescue.flushedGrid().overhangs(chunk.position());
      if (certainty == Certainty.LOST || (mask == 0 && !fillsItsSpace(rescue, claim))) {
        certainty = Certainty.LOST;
        if (!unfinished) {
          rescue.doubt("the writer has reused the space of chunks that it wrote again");
        }
      } else if (unfinished) {
        certainty = Certainty.INFERRED;
      }
    }
    add(rescue, claim.atBest(certainty));
  }

  private static boolean followsOn(Rescue rescue, StoredChunk chunk) {
    int axis = rescue.axis();
    return Long.compareUnsigned(chunk.position().get(axis), rescue.grid().count(axis)) <= 0;
  }

  /** Decompressors take no notice of bytes that follow a shorter stream. */
  private boolean fillsItsSpace(Rescue rescue, Claim claim) {
    return Framing.of(rescue)
        .map(
            framing ->
                framing.measure(input, claim.offset(), rescue.bytes()) + Framing.trailer(rescue)
                    == claim.size())
        .orElse(true);
  }

  private void add(Rescue rescue, Claim found) {
    Claim claim = rescue.doubt().isPresent() ? found.atBest(Certainty.INFERRED) : found;
    if (claim.offset() > 0 && claim.size() > 0) {
      if (input.holds(claim.offset(), claim.size()) || !rescue.isChunked()) {
        rescue.reached(claim);
      }
      claims.add(rescue, claim);
    }
  }
}
