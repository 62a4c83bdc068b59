package dev.chunkwatch.formats.salvage;

import dev.chunkwatch.formats.hdf5.ChunkGrid;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Layout;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Claims chunks that no index lists, from the raw bytes alone. */
final class Carving {
  /** How much small data may come before the first chunk when no sibling says how much does. */
  private static final int MAX_BEFORE = 8192;

  private final Input input;
  private final Judge judge;
  private final Claims claims;
  private final Notes notes;
  private final Hints hints;
  private final Superblock superblock;

  Carving(
      Input input, Judge judge, Claims claims, Notes notes, Hints hints, Superblock superblock) {
    this.input = input;
    this.judge = judge;
    this.claims = claims;
    this.notes = notes;
    this.hints = hints;
    this.superblock = superblock;
  }

  void claim(Tree tree) {
    Optional<Rescue> only = hints.only().flatMap(tree::find);
    List<Appender> all =
        tree.datasets().stream()
            .filter(
                rescue ->
                    rescue.isChunked() && !tree.netcdf().isBareDimension(rescue.node().address()))
            .filter(rescue -> hints.only().isEmpty() || only.equals(Optional.of(rescue)))
            .map(rescue -> new Appender(rescue, judge, claims, notes, only.isPresent()))
            .toList();
    List<Appender> open = all.stream().filter(Appender::expectsMore).toList();
    // What was allocated before the last flush of the whole file is in an index, or is free space.
    long flushed =
        superblock.unclosed() ? superblock.recordedEnd() : superblock.base() + superblock.size();
    long known = tree.datasets().stream().mapToLong(Rescue::reachedEnd).reduce(flushed, Math::max);
    if (known >= input.size()) {
      return;
    }
    long first = -1;
    List<Appender> streams = all.stream().filter(d -> Framing.of(d.rescue()).isPresent()).toList();
    if (open.stream().anyMatch(streams::contains)) {
      long from =
          streams.stream()
              .filter(Appender::expectsMore)
              .mapToLong(d -> d.rescue().reachedEnd())
              .min()
              .orElseThrow();
      first = new StreamCarver(input, judge, notes, streams, known).scan(Math.max(flushed, from));
    } else if (open.size() == 1 && !open.get(0).rescue().isFiltered()) {
      first = plain(open.get(0), known, tree.hasOwnRoot());
    } else if (!input.isBlank(known, input.size() - known)) {
      leaveOut(known, whyNot(open));
    }
    if (first >= 0) {
      notes.used(SalvageReport.Means.CARVING);
      claimAsInSibling(tree, first);
    }
  }

  private static String whyNot(List<Appender> open) {
    if (open.isEmpty()) {
      return "no known dataset has room for them; --like HEALTHY gives the layout of a sibling file";
    }
    return open.size() == 1
        ? "nothing marks the start of a chunk with the filters of " + open.get(0).rescue().name()
        : "they may mix chunks of "
            + open.stream().limit(5).map(d -> d.rescue().name()).collect(Collectors.joining(", "))
            + "; if they are of one dataset, name it with --dataset";
  }

  private long plain(Appender dataset, long known, boolean ownRoot) {
    Rescue rescue = dataset.rescue();
    if (rescue.bytes() < IndexGrowth.BLOCK) {
      leaveOut(
          known, "uncompressed chunks under 2 KiB share blocks with other data, in no fixed order");
      return -1;
    }
    boolean guess = !ownRoot && !hints.layouts().fromSibling();
    List<Long> starts = List.of(known);
    Long sibling = hints.layouts().addresses().get(rescue.name());
    if (sibling != null && dataset.next() == 0 && superblock.base() + sibling > known) {
      starts = List.of(superblock.base() + sibling, known);
    } else if (guess) {
      starts =
          LongStream.range(known, known + Math.min(rescue.bytes(), MAX_BEFORE)).boxed().toList();
    }
    OptionalLong first =
        new PlainCarver(input, dataset, growth(rescue), notes).carve(starts, !guess);
    if (first.isEmpty()) {
      leaveOut(
          known, "they do not divide into chunks of " + rescue.name() + " and blocks of its index");
    }
    return first.orElse(-1);
  }

  private IndexGrowth growth(Rescue rescue) {
    Layout.Chunked layout = (Layout.Chunked) rescue.dataset().layout();
    boolean own = rescue.node().address() != Block.UNDEFINED;
    List<Long> most = rescue.dataset().space().maxShape();
    // The indexes of HDF5 1.10 came with superblock version 3.
    if (own ? layout.index() == Layout.Index.BTREE1 : superblock.version() < 3) {
      return new IndexGrowth.OldTree(most.size());
    } else if (most.contains(Block.UNDEFINED)) {
      return new IndexGrowth.ExtensibleArray();
    }
    ChunkGrid grid = new ChunkGrid(most, rescue.chunk());
    return new IndexGrowth.FixedArray(
        IntStream.range(0, most.size()).mapToLong(grid::count).reduce(1, (a, b) -> a * b));
  }

  /** If the first chunk lies where the sibling's does, then so does the data before it. */
  private void claimAsInSibling(Tree tree, long firstChunk) {
    Map<String, Long> addresses = hints.layouts().addresses();
    if (!addresses.containsValue(firstChunk - superblock.base())) {
      return;
    }
    for (Rescue rescue : tree.datasets()) {
      Long address = addresses.get(rescue.name());
      if (address != null && !rescue.isChunked() && rescue.lastReached().isEmpty()) {
        long offset = superblock.base() + address;
        if (offset + rescue.bytes() <= firstChunk && !input.isBlank(offset, rescue.bytes())) {
          claims.add(rescue, Claim.inferred(List.of(), offset, rescue.bytes()));
        }
      }
    }
  }

  private void leaveOut(long from, String why) {
    notes.unplaced(0, input.size() - from);
    notes.add("the last " + (input.size() - from) + " bytes are left out: " + why);
  }
}
