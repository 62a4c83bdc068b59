package dev.chunkwatch.formats.salvage;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/** Finds compressed chunks in raw bytes, and gives each to the one dataset that it decodes for. */
final class StreamCarver {
  private final Input input;
  private final Judge judge;
  private final Notes notes;
  private final List<Appender> datasets;
  private final List<Framing> framings;
  private final long largest;
  private final long reachedEnd;
  private long first = -1;

  /** Takes all datasets that have a {@link Framing}; all data up to {@code reachedEnd} is known. */
  StreamCarver(Input input, Judge judge, Notes notes, List<Appender> datasets, long reachedEnd) {
    this.input = input;
    this.judge = judge;
    this.notes = notes;
    this.datasets = datasets;
    this.reachedEnd = reachedEnd;
    framings = datasets.stream().flatMap(d -> Framing.of(d.rescue()).stream()).distinct().toList();
    largest = datasets.stream().mapToLong(d -> d.rescue().bytes()).max().orElse(0);
  }

  /** Scans to the end of the file, and returns where the first chunk was, or -1. */
  long scan(long from) {
    long lastEnd = -1;
    long at = from;
    while (at <= input.size() - Framing.MARK) {
      long start = at;
      ByteBuffer window = input.read(start, Input.PIECE);
      while (at - start <= window.limit() - Framing.MARK) {
        long size = 0;
        for (int i = 0; size == 0 && i < framings.size(); i++) {
          if (framings.get(i).starts(window, (int) (at - start))) {
            size = take(framings.get(i), at);
            if (size == 0 && at == lastEnd) {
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
    return first;
  }

  /** The size of the chunk at an offset, or 0. */
  private long take(Framing framing, long offset) {
    long stream = framing.measure(input, offset, largest);
    if (stream == Framing.NONE) {
      return 0;
    }
    List<Appender> owners =
        datasets.stream().filter(d -> fits(d, framing, offset, stream)).toList();
    if (owners.isEmpty()) {
      // Only zlib's checksum shows that the bytes were a stream at all.
      if (framing == Framing.ZLIB && offset >= reachedEnd) {
        notes.unplaced(1, stream);
        notes.add("compressed chunks that suit no known dataset are left out");
      }
      return framing == Framing.ZLIB ? stream : 0;
    }
    Appender owner = owners.get(0);
    long size = stream + Framing.trailer(owner.rescue());
    if (owners.size() == 1 && offset >= owner.rescue().reachedEnd()) {
      owner.append(offset, size);
      first = first < 0 ? offset : first;
    } else if (offset >= reachedEnd) {
      notes.unplaced(1, size);
      notes.add(
          "chunks are left out that could belong to any of "
              + owners.stream().map(d -> d.rescue().name()).collect(Collectors.joining(", ")));
    }
    return size;
  }

  private boolean fits(Appender dataset, Framing framing, long offset, long stream) {
    Rescue rescue = dataset.rescue();
    Claim claim = Claim.inferred(List.of(), offset, stream + Framing.trailer(rescue));
    return Framing.of(rescue).equals(Optional.of(framing))
        && (dataset.expectsMore() || offset < rescue.reachedEnd())
        && judge.isThere(claim)
        && judge.decodes(rescue, claim) != Certainty.LOST;
  }
}
