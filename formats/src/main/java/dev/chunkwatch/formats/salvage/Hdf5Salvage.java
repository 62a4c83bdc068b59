package dev.chunkwatch.formats.salvage;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.Link;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.hdf5.structure.SuperblockExtension;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Salvages an HDF5 or NetCDF-4 file. The result starts as a copy, so that chunks, heaps and sound
 * metadata stay where everything that points to them expects them. Each means then makes {@link
 * Claims} on chunks, the last claim on each stands, and new indexes and headers are appended.
 */
final class Hdf5Salvage {
  private static final String REPORT_GROUP = "chunkwatch_salvage";

  private final Path path;
  private final Input input;
  private final Hints hints;
  private final Notes notes;
  private final Superblock superblock;
  private final Hdf5File file;
  private final Tree tree;
  private final Judge judge;

  private Hdf5Salvage(Path path, Input input, Hints hints, Notes notes, Superblock superblock)
      throws Defect {
    this.path = path;
    this.input = input;
    this.hints = hints;
    this.notes = notes;
    this.superblock = superblock;
    file = new Hdf5File(input.source(), atRest(superblock), (position, length) -> {});
    SuperblockExtension.apply(file, lost -> notes.add(lost.finding().detail()));
    tree = new Tree(file, notes);
    judge = new Judge(input, tree.references(), notes);
  }

  static SalvageReport run(Path path, Input input, Hints hints, Output output) throws IOException {
    Notes notes = new Notes();
    Superblock superblock;
    try {
      superblock = Superblock.read(input.source());
    } catch (Defect e) {
      superblock = guess(input);
      notes.add("the superblock is lost: " + e.getMessage());
    }
    try (Claims claims = new Claims()) {
      return new Hdf5Salvage(path, input, hints, notes, superblock).run(claims, output);
    } catch (Defect e) {
      return SalvageReport.nothing(path, Format.HDF5, e.finding().detail());
    }
  }

  private SalvageReport run(Claims claims, Output output) throws IOException {
    boolean anyOwn =
        tree.nodes().size() > 1
            || !tree.root().attributes().isEmpty()
            || !tree.root().links().isEmpty();
    if (anyOwn) {
      notes.used(SalvageReport.Means.METADATA);
    }
    claim(claims);
    Space space = new Space(output, superblock, input.size());
    Settlement settlement =
        new Settlement(file, input, space, judge, claims, superblock.unclosed());
    List<SalvageReport.Array> arrays = new ArrayList<>();
    for (Rescue rescue : tree.datasets()) {
      SalvageReport.Array array = settlement.settle(rescue);
      if (array.inferred().chunks() > 0) {
        rescue
            .doubt()
            .ifPresent(why -> notes.add("chunks of " + rescue.name() + " are in doubt: " + why));
      }
      if (!rescue.holdsItsOwnData()) {
        notes.add(
            rescue.name() + " keeps its data in other datasets or files, which were not looked at");
      } else if (!tree.netcdf().isBareDimension(rescue.node().address())) {
        arrays.add(array);
      }
    }
    Format format = tree.netcdf().found() ? Format.NETCDF4 : Format.HDF5;
    if (!anyOwn
        && arrays.stream().allMatch(a -> a.recovered().chunks() + a.inferred().chunks() == 0)) {
      boolean known = Superblock.locate(input.source()) >= 0;
      return notes.report(
          path, known ? format : Format.UNKNOWN, List.of(), List.of(), whyNothing(known));
    }
    Node bearer = makeRoomForAttributes();
    SalvageReport report = notes.report(path, format, arrays, List.of(), null);
    input.copy(0, input.size(), output, 0);
    new HeaderWriter(file, input, space).write(tree, bearer, ReportJson.of(report, null));
    return report;
  }

  private void claim(Claims claims) throws IOException {
    List<Rescue> own = tree.datasets();
    Replay replay =
        hints
            .history()
            .map(history -> new Replay(history, input, judge, claims, notes, superblock.unclosed()))
            .orElse(null);
    boolean watched = replay != null && replay.describe(tree);
    Reachable reachable =
        new Reachable(
            file, input, judge, claims, notes, superblock.unclosed() && !superblock.swmr());
    own.forEach(reachable::claim);
    if (replay != null && watched && replay.claim(hints.only().flatMap(tree::find))) {
      return;
    }
    if (superblock.unclosed() || !tree.hasOwnRoot()) {
      hints.layouts().datasets().stream()
          .filter(layout -> tree.find(layout.path()).isEmpty())
          .forEach(tree::add);
      hints
          .only()
          .filter(name -> tree.find(name).isEmpty())
          .ifPresent(name -> notes.add("no dataset " + name + " is known"));
      new Carving(input, judge, claims, notes, hints, superblock).claim(tree);
    }
  }

  /** Returns the object that gets the report: the root, unless that would cost it an attribute. */
  private Node makeRoomForAttributes() {
    for (Node node : tree.nodes()) {
      if (node.attributesChanged() && node.attributes().removeIf(a -> !HeaderWriter.fits(a))) {
        notes.add(
            "attributes of /" + node.path() + " that are over 64 KiB are lost with their index");
      }
      if (node.linksChanged()
          && node.links().values().stream().anyMatch(Link.UserDefined.class::isInstance)) {
        notes.add("the user-defined links of /" + node.path() + " are lost");
      }
    }
    return tree.root().attributes().stream().allMatch(HeaderWriter::fits)
        ? tree.root()
        : tree.groupInRoot(REPORT_GROUP);
  }

  private String whyNothing(boolean isHdf5) {
    long start = superblock.base() + superblock.size();
    if (!isHdf5) {
      return "it is not HDF5, NetCDF or Zarr, or too little of it is left to tell";
    } else if (input.isBlank(start, input.size() - start)) {
      return "nothing but its superblock reached the disk";
    } else if (tree.datasets().isEmpty()) {
      return "its metadata describes no dataset, and no history of it is known; give a sibling file with --like, or the layout with --dataset, --dtype and --chunks";
    }
    return "no chunk of the expected datasets could be placed";
  }

  /** The recorded end may be stale or damaged, and no writer is to be waited for. */
  private static Superblock atRest(Superblock s) {
    return new Superblock(
        s.base(),
        s.version(),
        s.offsetSize(),
        s.lengthSize(),
        0,
        s.ranks(),
        Long.MAX_VALUE,
        s.driver(),
        s.extension(),
        s.root(),
        s.size());
  }

  /** The library's defaults, under which the root group directly follows the superblock. */
  private static Superblock guess(Input input) throws IOException {
    long base = Math.max(0, Superblock.locate(input.source()));
    boolean old =
        input.read(base + 96, 2).equals(ByteBuffer.wrap(new byte[] {1, 0}))
            && !PlainCarver.startsLikeMetadata(input, base + 48);
    int size = old ? 96 : 48;
    return new Superblock(
        base,
        old ? 0 : 3,
        8,
        8,
        1,
        Superblock.Ranks.DEFAULT,
        base + IndexGrowth.BLOCK,
        Block.UNDEFINED,
        Block.UNDEFINED,
        size,
        size);
  }
}
