package dev.chunkwatch.formats.salvage.hdf5.claim;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;

/**
 * Cuts raw bytes into the uncompressed chunks of one size. Nothing in such a chunk shows where it
 * starts, so a cut counts only if its chunks and the index's blocks end where the file does.
 */
public final class PlainCarver {
  /** A write that a kill or a full disk interrupts ends with a page. */
  private static final int PAGE = 4096;

  private static final Set<String> SIGNATURES =
      Set.of(
          "TREE", "EAHD", "EAIB", "EASB", "EADB", "FAHD", "FADB", "BTHD", "BTIN", "BTLF", "OHDR",
          "OCHK", "GCOL", "HEAP", "SNOD", "FRHP", "FHDB", "FHIB", "FSHD", "FSSE", "\211HDF");

  private final SalvageInput input;
  private final IndexGrowth growth;
  private final SalvageNotes notes;
  private final long bytes;
  private final long firstNumber;

  /**
   * A way to cut.
   *
   * @param lead how many zeros each chunk starts with, if they are enough to be taken for a block
   */
  private record Cut(long start, long lead) {}

  private record Run(long offset, long count) {}

  PlainCarver(
      SalvageInput input, long bytes, long firstNumber, IndexGrowth growth, SalvageNotes notes) {
    this.input = input;
    this.growth = growth;
    this.notes = notes;
    this.bytes = bytes;
    this.firstNumber = firstNumber;
  }

  public static boolean startsLikeMetadata(SalvageInput input, long offset) {
    return SIGNATURES.contains(ISO_8859_1.decode(input.read(offset, 4)).toString());
  }

  /**
   * Visits the chunks from the first of {@code starts} that works, and says where they began.
   *
   * @param firstIsKnown whether the first start is more than a guess
   * @param wasCut whether the file is known to have lost its end
   */
  OptionalLong carve(
      List<Long> starts, boolean firstIsKnown, boolean wasCut, LongConsumer visitor) {
    Optional<List<Run>> runs =
        LongStream.of(zerosInLastChunk(), 0)
            .distinct()
            .boxed()
            .flatMap(lead -> starts.stream().map(start -> new Cut(start, lead)))
            .map(this::runs)
            .filter(cut -> !cut.isEmpty() && remainder(cut) <= 0)
            .findFirst();
    if (runs.isEmpty() && firstIsKnown && (wasCut || input.size() % PAGE == 0)) {
      runs = Optional.of(runs(new Cut(starts.get(0), 0))).filter(this::holdsNoBlock);
      runs.ifPresent(
          cut -> {
            notes.unplaced(1, remainder(cut));
            notes.add(
                "the file ends within a chunk, so its size does not confirm where the others start");
          });
    }
    runs.ifPresent(cut -> offsets(cut).forEach(visitor));
    return runs.map(cut -> OptionalLong.of(cut.get(0).offset())).orElse(OptionalLong.empty());
  }

  /**
   * How many zeros the last chunk starts with. It ends with the file, so only its start is known.
   */
  private long zerosInLastChunk() {
    ByteBuffer last =
        input.read(Math.max(0, input.size() - bytes), Math.min(bytes, SalvageInput.PIECE));
    int zeros = last.mismatch(ByteBuffer.allocate(last.limit()));
    return zeros >= IndexGrowth.BLOCK ? zeros & ~7 : 0;
  }

  private List<Run> runs(Cut cut) {
    List<Run> runs = new ArrayList<>();
    long at = skip(cut.start(), firstNumber - 1, cut.lead());
    for (long number = firstNumber; at < input.size(); ) {
      long fit = (input.size() - at) / bytes;
      long last = growth.next(number);
      if (last - number >= fit) {
        runs.add(new Run(at, fit));
        return runs;
      }
      runs.add(new Run(at, last - number + 1));
      at = skip(at + (last - number + 1) * bytes, last, cut.lead());
      number = last + 1;
    }
    if (!runs.isEmpty()) {
      runs.add(new Run(at, 0));
    }
    return runs;
  }

  /** Negative if the file ends within a block, of which only the start was written. */
  private long remainder(List<Run> runs) {
    Run last = runs.get(runs.size() - 1);
    return input.size() - last.offset() - last.count() * bytes;
  }

  private LongStream offsets(List<Run> runs) {
    return runs.stream()
        .flatMapToLong(run -> LongStream.range(0, run.count()).map(i -> run.offset() + i * bytes));
  }

  private boolean holdsNoBlock(List<Run> runs) {
    return !runs.isEmpty() && offsets(runs).noneMatch(offset -> isBlock(offset, IndexGrowth.BLOCK));
  }

  /** Passes over the blocks that follow a chunk. A small structure may have found room earlier. */
  private long skip(long offset, long number, long lead) {
    List<Long> blocks = growth.after(number);
    long at = offset;
    for (int i = 0; i < blocks.size(); i++) {
      long size = blocks.get(i);
      long following =
          blocks.stream()
              .skip(i + 1L)
              .filter(next -> next > IndexGrowth.BLOCK)
              .reduce(0L, Long::sum);
      if (isBlock(at, size > IndexGrowth.BLOCK ? size : size + following + lead)) {
        at += size;
      }
    }
    return at;
  }

  private boolean isBlock(long offset, long size) {
    return startsLikeMetadata(input, offset)
        || (input.holds(offset, size) && input.isBlank(offset, size));
  }
}
