package dev.chunkwatch.formats.salvage.hdf5.claim;

import dev.chunkwatch.formats.hdf5.dataset.ChunkGrid;
import dev.chunkwatch.formats.hdf5.dataset.Layout;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.hdf5.model.Claim;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.salvage.hdf5.model.ObjectTree;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.formats.salvage.hdf5.model.Sibling;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Claims chunks that no index lists, from the raw bytes alone. */
public final class CarvingClaimFinder {
  /** How much small data may come before the first chunk when no sibling says how much does. */
  private static final int MAX_BEFORE = 8192;

  private final SalvageInput input;
  private final ClaimValidator validator;
  private final SortedClaims claims;
  private final SalvageNotes notes;
  private final SalvageHints hints;
  private final Superblock superblock;

  public CarvingClaimFinder(
      SalvageInput input,
      ClaimValidator validator,
      SortedClaims claims,
      SalvageNotes notes,
      SalvageHints hints,
      Superblock superblock) {
    this.input = input;
    this.validator = validator;
    this.claims = claims;
    this.notes = notes;
    this.hints = hints;
    this.superblock = superblock;
  }

  public void claim(ObjectTree tree, Optional<Sibling> sibling) {
    Optional<DatasetRecovery> only = hints.only().flatMap(tree::find);
    List<ChunkPlacer> all =
        tree.datasets().stream()
            .filter(
                recovery ->
                    recovery.isChunked()
                        && !tree.netcdf().isBareDimension(recovery.node().address()))
            .filter(
                recovery ->
                    hints.only().isEmpty()
                        || only.filter(it -> looksAlike(it, recovery)).isPresent())
            .filter(recovery -> !wasCut() || lostItsIndexInTheCut(recovery))
            .map(
                recovery ->
                    new ChunkPlacer(
                        recovery,
                        validator,
                        claims,
                        notes,
                        only.equals(Optional.of(recovery))
                            || sibling.filter(it -> it.isInGridOrder(recovery)).isPresent()))
            .toList();
    List<ChunkPlacer> open = all.stream().filter(ChunkPlacer::expectsMore).toList();
    // What was allocated before the last flush of the whole file is in an index, or is free space.
    long flushed =
        superblock.unclosed() ? superblock.recordedEnd() : superblock.base() + superblock.size();
    long known =
        tree.datasets().stream()
            .mapToLong(DatasetRecovery::reachedEnd)
            .filter(end -> !wasCut() || end <= input.size())
            .reduce(flushed, Math::max);
    if (known >= input.size() || (wasCut() && open.isEmpty())) {
      hints
          .only()
          .ifPresent(
              name ->
                  notes.add(
                      "--dataset " + name + " had no effect: no loose chunks were found for it"));
      return;
    }
    long first = -1;
    SharedChunks shared = new SharedChunks(validator, notes, sibling, only, this::growth);
    List<ChunkPlacer> streams =
        all.stream().filter(d -> StreamFraming.of(d.recovery()).isPresent()).toList();
    List<ChunkPlacer> plain = tree.netcdf().found() ? withoutSeries(open) : open;
    if (open.stream().anyMatch(streams::contains)) {
      long from =
          streams.stream()
              .filter(ChunkPlacer::expectsMore)
              .mapToLong(d -> d.recovery().reachedEnd())
              .min()
              .orElseThrow();
      first =
          new StreamCarver(input, validator, notes, streams, known, shared)
              .scan(wasCut() ? known : Math.max(flushed, from));
    } else if (wasCut()
        && tree.nodes().stream().filter(it -> it.header().isDataset()).count() > 1) {
      leaveOut(
          known, "in a cut file, uncompressed chunks cannot be told from other datasets' data");
    } else if (!plain.isEmpty()
        && !plain.get(0).recovery().isFiltered()
        && plain.stream().allMatch(d -> looksAlike(d.recovery(), plain.get(0).recovery()))) {
      first = plain(plain, known, tree.hasOwnRoot(), open.size() > 1, shared);
    } else if (!input.isBlank(known, input.size() - known)) {
      leaveOut(known, whyNot(open));
    }
    if (first >= 0 && !shared.refusedAll()) {
      notes.used(SalvageReport.Means.CARVING);
      claimAsInSibling(tree, first);
    }
  }

  /** Whether the file was closed, and has lost its end since. */
  public boolean wasCut() {
    return !superblock.unclosed() && input.size() < superblock.recordedEnd();
  }

  /** A node of an index is made after the first chunks that it lists. */
  private boolean lostItsIndexInTheCut(DatasetRecovery recovery) {
    return recovery.node().address() == Block.UNDEFINED
        || (recovery.isDamaged() && input.holds(indexOffset(recovery), 1));
  }

  private long indexOffset(DatasetRecovery recovery) {
    return superblock.base() + ((Layout.Chunked) recovery.dataset().layout()).address();
  }

  private static boolean looksAlike(DatasetRecovery one, DatasetRecovery other) {
    return one.bytes() == other.bytes()
        && one.isFiltered() == other.isFiltered()
        && StreamFraming.of(one).equals(StreamFraming.of(other));
  }

  /** Variables with one value for each record stay in netCDF's cache while the others leave it. */
  private static List<ChunkPlacer> withoutSeries(List<ChunkPlacer> open) {
    List<ChunkPlacer> fields = open.stream().filter(d -> d.recovery().chunk().size() > 1).toList();
    return fields.isEmpty() ? open : fields;
  }

  private static String whyNot(List<ChunkPlacer> open) {
    if (open.isEmpty()) {
      return "no known dataset has room for them; --like HEALTHY gives the layout of a sibling file";
    }
    if (open.stream()
            .map(ChunkPlacer::recovery)
            .noneMatch(it -> !it.isFiltered() && it.bytes() >= IndexGrowth.BLOCK)
        && open.size() > 1) {
      return "the chunks of the known datasets are too small or have no mark to be found by; --like HEALTHY gives the layout of any others";
    }
    return open.size() == 1
        ? "nothing marks the start of a chunk with the filters of " + open.get(0).recovery().name()
        : "they may mix chunks of "
            + open.stream().limit(5).map(d -> d.recovery().name()).collect(Collectors.joining(", "))
            + "; if they are of one dataset, name it with --dataset";
  }

  private long plain(
      List<ChunkPlacer> datasets,
      long known,
      boolean ownRoot,
      boolean several,
      SharedChunks shared) {
    ChunkPlacer dataset = datasets.get(0);
    DatasetRecovery recovery = dataset.recovery();
    long bytes = recovery.bytes();
    if (bytes < IndexGrowth.BLOCK) {
      leaveOut(
          known, "uncompressed chunks under 2 KiB share blocks with other data, in no fixed order");
      return -1;
    }
    boolean guess = !ownRoot && !hints.layouts().fromSibling();
    List<Long> starts = List.of(known);
    Long sibling = hints.layouts().addresses().get(recovery.name());
    if (several && dataset.next() == 0) {
      guess = true;
      long data = endOfBlank(known);
      starts =
          LongStream.iterate(data, at -> at >= known, at -> at - 1)
              .limit(IndexGrowth.BLOCK)
              .boxed()
              .toList();
    } else if (sibling != null && dataset.next() == 0 && superblock.base() + sibling > known) {
      starts = List.of(superblock.base() + sibling, known);
    } else if (wasCut() && dataset.next() == 0) {
      guess = !(growth(recovery) instanceof IndexGrowth.OldTree) || !ownRoot;
      starts = List.of(Math.max(known, indexOffset(recovery)));
    } else if (guess) {
      starts = LongStream.range(known, known + Math.min(bytes, MAX_BEFORE)).boxed().toList();
    }
    int count = datasets.size();
    LongConsumer visitor =
        count == 1 ? at -> dataset.append(at, bytes) : at -> shared.add(datasets, at, bytes);
    OptionalLong first =
        new PlainCarver(
                input,
                bytes,
                dataset.next() * count,
                new IndexGrowth.InTurn(growth(recovery), count),
                notes)
            .carve(starts, !guess, wasCut(), visitor);
    if (first.isEmpty() && count > 1 && hints.only().isPresent()) {
      first =
          new PlainCarver(input, bytes, dataset.next(), growth(recovery), notes)
              .carve(starts, !guess, wasCut(), visitor);
    }
    shared.place();
    if (first.isEmpty()) {
      leaveOut(
          known,
          "they do not divide into chunks of " + recovery.name() + " and blocks of its index");
    }
    return first.orElse(-1);
  }

  private long endOfBlank(long from) {
    ByteBuffer bytes = input.read(from, SalvageInput.PIECE);
    return from + Math.max(0, bytes.mismatch(ByteBuffer.allocate(bytes.limit())));
  }

  private IndexGrowth growth(DatasetRecovery recovery) {
    Layout.Chunked layout = (Layout.Chunked) recovery.dataset().layout();
    boolean own = recovery.node().address() != Block.UNDEFINED;
    List<Long> most = recovery.dataset().space().maxShape();
    // The indexes of HDF5 1.10 came with superblock version 3.
    if (own ? layout.index() == Layout.Index.BTREE1 : superblock.version() < 3) {
      return new IndexGrowth.OldTree(most.size());
    } else if (most.contains(Block.UNDEFINED)) {
      return new IndexGrowth.ExtensibleArray();
    }
    ChunkGrid grid = new ChunkGrid(most, recovery.chunk());
    return new IndexGrowth.FixedArray(
        IntStream.range(0, most.size()).mapToLong(grid::count).reduce(1, (a, b) -> a * b));
  }

  /** If the first chunk lies where the sibling's does, then so does the data before it. */
  private void claimAsInSibling(ObjectTree tree, long firstChunk) {
    Map<String, Long> addresses = hints.layouts().addresses();
    if (!addresses.containsValue(firstChunk - superblock.base())) {
      return;
    }
    for (DatasetRecovery recovery : tree.datasets()) {
      Long address = addresses.get(recovery.name());
      if (address != null && !recovery.isChunked() && recovery.lastReached().isEmpty()) {
        long offset = superblock.base() + address;
        if (offset + recovery.bytes() <= firstChunk && !input.isBlank(offset, recovery.bytes())) {
          claims.add(recovery, Claim.inferred(List.of(), offset, recovery.bytes()));
        }
      }
    }
  }

  private void leaveOut(long from, String why) {
    notes.unplaced(0, input.size() - from);
    notes.add("the last " + (input.size() - from) + " bytes are left out: " + why);
  }
}
