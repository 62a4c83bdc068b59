package dev.chunkwatch.formats.salvage.hdf5.claim;

import dev.chunkwatch.formats.salvage.Certainty;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.hdf5.model.Claim;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;

/** Finds compressed chunks in raw bytes, and gives each to the datasets that it decodes for. */
final class StreamCarver {
  private final SalvageInput input;
  private final ClaimValidator validator;
  private final SalvageNotes notes;
  private final List<ChunkPlacer> datasets;
  private final List<StreamFraming> framings;
  private final long largest;
  private final long reachedEnd;
  private final SharedChunks shared;
  private long first = -1;

  /**
   * Takes all datasets that have a {@link StreamFraming}; all data up to {@code reachedEnd} is
   * known.
   */
  StreamCarver(
      SalvageInput input,
      ClaimValidator validator,
      SalvageNotes notes,
      List<ChunkPlacer> datasets,
      long reachedEnd,
      SharedChunks shared) {
    this.input = input;
    this.validator = validator;
    this.notes = notes;
    this.datasets = datasets;
    this.reachedEnd = reachedEnd;
    this.shared = shared;
    framings =
        datasets.stream().flatMap(d -> StreamFraming.of(d.recovery()).stream()).distinct().toList();
    largest = datasets.stream().mapToLong(d -> d.recovery().bytes()).max().orElse(0);
  }

  /** Scans to the end of the file, and returns where the first chunk was, or -1. */
  long scan(long from) {
    long lastEnd = -1;
    long at = from;
    while (at <= input.size() - StreamFraming.MARK) {
      long start = at;
      ByteBuffer window = input.read(start, SalvageInput.PIECE);
      while (at - start <= window.limit() - StreamFraming.MARK) {
        long size = 0;
        for (int i = 0; size == 0 && i < framings.size(); i++) {
          if (framings.get(i).starts(window, (int) (at - start))) {
            size = take(framings.get(i), at);
            if (size == 0 && at == lastEnd) {
              shared.place();
              datasets.forEach(
                  d ->
                      d.stop("they follow a chunk that does not decode, and so cannot be counted"));
            }
          }
        }
        lastEnd = size > 0 ? at + size : lastEnd;
        at += Math.max(1, size);
      }
    }
    shared.place();
    return first;
  }

  /** The size of the chunk at an offset, or 0. */
  private long take(StreamFraming framing, long offset) {
    long stream = framing.measure(input, offset, largest);
    if (stream == StreamFraming.NONE) {
      return 0;
    }
    List<ChunkPlacer> owners =
        datasets.stream().filter(d -> fits(d, framing, offset, stream)).toList();
    if (owners.isEmpty()) {
      // Only zlib's checksum shows that the bytes were a stream at all.
      if (framing == StreamFraming.ZLIB && offset >= reachedEnd) {
        notes.unplaced(1, stream);
        notes.add("compressed chunks that suit no known dataset are left out");
      }
      return framing == StreamFraming.ZLIB ? stream : 0;
    }
    shared.startsAt(offset);
    ChunkPlacer owner = owners.get(0);
    long size = stream + StreamFraming.trailer(owner.recovery());
    if (owners.size() == 1 && offset >= owner.recovery().reachedEnd()) {
      owner.append(offset, size);
      first = first < 0 ? offset : first;
    } else if (offset >= reachedEnd) {
      shared.add(owners, offset, size);
      first = first < 0 ? offset : first;
    }
    return size;
  }

  private boolean fits(ChunkPlacer dataset, StreamFraming framing, long offset, long stream) {
    DatasetRecovery recovery = dataset.recovery();
    Claim claim = Claim.inferred(List.of(), offset, stream + StreamFraming.trailer(recovery));
    return StreamFraming.of(recovery).equals(Optional.of(framing))
        && (dataset.expectsMore() || offset < recovery.reachedEnd())
        && validator.isStored(claim)
        && validator.certaintyFromDecoding(recovery, claim) != Certainty.LOST;
  }
}
