package dev.chunkwatch.formats.salvage.hdf5;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.hdf5.group.Link;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.hdf5.structure.SuperblockExtension;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.SalvageOutput;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.SalvageReportJson;
import dev.chunkwatch.formats.salvage.hdf5.claim.IndexGrowth;
import dev.chunkwatch.formats.salvage.hdf5.claim.PlainCarver;
import dev.chunkwatch.formats.salvage.hdf5.claim.SortedClaims;
import dev.chunkwatch.formats.salvage.hdf5.model.ObjectTree;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeObject;
import dev.chunkwatch.formats.salvage.hdf5.write.AddressSpace;
import dev.chunkwatch.formats.salvage.hdf5.write.HeaderWriter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Salvages an HDF5 or NetCDF-4 file. The result starts as a copy, so that chunks, heaps and sound
 * metadata stay where everything that points to them expects them. The claim finders then make
 * {@link SortedClaims} on chunks, the last claim on each stands, and new indexes and headers are
 * appended.
 */
final class Hdf5Salvage {
  private static final String REPORT_GROUP = "chunkwatch_salvage";

  private final String path;
  private final SalvageInput input;
  private final SalvageHints hints;
  private final SalvageNotes notes;
  private final Superblock superblock;
  private final Hdf5File file;
  private final ObjectTree tree;

  private Hdf5Salvage(
      String path,
      SalvageInput input,
      SalvageHints hints,
      SalvageNotes notes,
      Superblock superblock)
      throws Defect {
    this.path = path;
    this.input = input;
    this.hints = hints;
    this.notes = notes;
    this.superblock = superblock;
    file = new Hdf5File(input.source(), asClosed(superblock), (position, length) -> {});
    SuperblockExtension.apply(file, lost -> notes.add(lost.finding().detail()));
    tree = new ObjectTree(file, notes);
  }

  /** Reports what a sound and closed file holds, and writes nothing. */
  static SalvageReport describe(String path, SalvageInput input, SalvageNotes notes)
      throws IOException {
    try (SortedClaims claims = new SortedClaims()) {
      Superblock superblock = Superblock.read(input.source());
      Hdf5Salvage salvage = new Hdf5Salvage(path, input, SalvageHints.NONE, notes, superblock);
      List<SalvageReport.Array> arrays =
          salvage.resolve(claims, new AddressSpace(null, superblock, input.size()));
      return notes.report(path, salvage.format(), arrays, List.of(), null);
    } catch (Defect e) {
      notes.add("its datasets are not listed: " + e.finding().detail());
      return notes.report(path, Format.HDF5, List.of(), List.of(), null);
    }
  }

  static SalvageReport run(
      String path, SalvageInput input, SalvageHints hints, SalvageNotes notes, SalvageOutput output)
      throws IOException {
    Superblock superblock;
    try {
      superblock = Superblock.read(input.source());
    } catch (Defect e) {
      superblock = guess(input);
      notes.add("the superblock is lost: " + e.getMessage());
    }
    try (SortedClaims claims = new SortedClaims()) {
      return new Hdf5Salvage(path, input, hints, notes, superblock).run(claims, output);
    } catch (Defect e) {
      return SalvageReport.nothing(path, Format.HDF5, e.finding().detail());
    }
  }

  private SalvageReport run(SortedClaims claims, SalvageOutput output) throws IOException {
    boolean anyOwn =
        tree.nodes().size() > 1
            || !tree.root().attributes().isEmpty()
            || !tree.root().links().isEmpty();
    if (anyOwn) {
      notes.used(SalvageReport.Means.METADATA);
    }
    AddressSpace space = new AddressSpace(output, superblock, input.size());
    List<SalvageReport.Array> arrays = resolve(claims, space);
    Format format = format();
    if (!anyOwn
        && arrays.stream().allMatch(a -> a.recovered().chunks() + a.inferred().chunks() == 0)) {
      boolean known = Superblock.locate(input.source()) >= 0;
      return notes.report(
          path, known ? format : Format.UNKNOWN, List.of(), List.of(), whyNothing(known));
    }
    TreeObject reportHolder = makeRoomForAttributes();
    SalvageReport report = notes.report(path, format, arrays, List.of(), null);
    input.copy(0, input.size(), output, 0);
    new HeaderWriter(file, input, space)
        .write(tree, reportHolder, SalvageReportJson.of(report, null));
    return report;
  }

  private Format format() {
    return tree.netcdf().found() ? Format.NETCDF4 : Format.HDF5;
  }

  private List<SalvageReport.Array> resolve(SortedClaims claims, AddressSpace space)
      throws IOException {
    return new ChunkRecovery(file, input, superblock, tree, hints, notes).run(claims, space);
  }

  /** Returns the object that gets the report: the root, unless that would cost it an attribute. */
  private TreeObject makeRoomForAttributes() {
    for (TreeObject node : tree.nodes()) {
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

  /**
   * The superblock without its open flags and its recorded end, which may be stale or damaged.
   * Reads then do not wait for a writer.
   */
  private static Superblock asClosed(Superblock s) {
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

  /**
   * A superblock with the library's defaults, under which the root group directly follows the
   * superblock.
   */
  private static Superblock guess(SalvageInput input) throws IOException {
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
