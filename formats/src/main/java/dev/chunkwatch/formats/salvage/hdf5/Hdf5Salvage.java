package dev.chunkwatch.formats.salvage.hdf5;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.hdf5.group.Link;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.hdf5.structure.SuperblockExtension;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.SalvageOutput;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.SalvageReportJson;
import dev.chunkwatch.formats.salvage.hdf5.claim.SortedClaims;
import dev.chunkwatch.formats.salvage.hdf5.model.ByteAccount;
import dev.chunkwatch.formats.salvage.hdf5.model.DimensionLinks;
import dev.chunkwatch.formats.salvage.hdf5.model.ObjectTree;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeObject;
import dev.chunkwatch.formats.salvage.hdf5.scan.LostAndFound;
import dev.chunkwatch.formats.salvage.hdf5.scan.ScannedSource;
import dev.chunkwatch.formats.salvage.hdf5.scan.SuperblockSearch;
import dev.chunkwatch.formats.salvage.hdf5.scan.ZeroedBlocks;
import dev.chunkwatch.formats.salvage.hdf5.write.AddressSpace;
import dev.chunkwatch.formats.salvage.hdf5.write.HeaderWriter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import org.jspecify.annotations.Nullable;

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
  private final LostAndFound lostAndFound;
  private final ByteAccount account = new ByteAccount();

  private Hdf5Salvage(String path, SalvageInput original, SalvageHints hints, SalvageNotes notes)
      throws IOException, Defect {
    ScannedSource source = ScannedSource.of(original, notes);
    this.path = path;
    this.input = original.over(source);
    this.hints = hints;
    this.notes = notes;
    superblock = SuperblockSearch.find(input, notes);
    account.occupied(0, superblock.base() + superblock.size());
    file = new Hdf5File(source, asClosed(superblock), account);
    SuperblockExtension.apply(file, lost -> notes.add(lost.finding().detail()));
    tree = new ObjectTree(file, notes);
    lostAndFound = new LostAndFound(file, source, input, tree, account, notes);
  }

  /** Reports what a sound and closed file holds, and writes nothing. */
  static SalvageReport describe(String path, SalvageInput input, SalvageNotes notes)
      throws IOException {
    try (SortedClaims claims = new SortedClaims()) {
      Hdf5Salvage salvage = new Hdf5Salvage(path, input, SalvageHints.NONE, notes);
      List<SalvageReport.Array> arrays = salvage.resolve(claims, salvage.space(null));
      salvage.account.close(salvage.input, true, notes);
      return notes.report(path, salvage.format(), arrays, List.of(), null);
    } catch (Defect e) {
      notes.add("its datasets are not listed: " + e.finding().detail());
      return notes.report(path, Format.HDF5, List.of(), List.of(), null);
    }
  }

  static SalvageReport run(
      String path, SalvageInput input, SalvageHints hints, SalvageNotes notes, SalvageOutput output)
      throws IOException {
    try (SortedClaims claims = new SortedClaims()) {
      return new Hdf5Salvage(path, input, hints, notes).run(claims, output);
    } catch (Defect e) {
      return SalvageReport.nothing(path, Format.HDF5, e.finding().detail());
    }
  }

  private SalvageReport run(SortedClaims claims, SalvageOutput output) throws IOException {
    if (hasContent()) {
      notes.used(SalvageReport.Means.METADATA);
    }
    boolean scanned = lostAndFound.search(superblock.unclosed(), hints);
    DimensionLinks.dropLost(tree, notes);
    boolean cut = input.size() < superblock.recordedEnd();
    boolean explained = cut || (superblock.unclosed() && tree.hasOwnRoot());
    ZeroedBlocks.mark(file, input, tree, account, (scanned || tree.hasLosses()) && !explained);
    boolean anyOwn = hasContent();
    AddressSpace space = space(output);
    List<SalvageReport.Array> arrays = resolve(claims, space);
    if (!account.repaired().isEmpty()) {
      notes.add("signatures with a wrong byte that is put right: " + account.repaired().size());
    }
    boolean whole = !cut && !tree.hasLosses();
    account.close(input, whole && !scanned && lostAndFound.isAllKept(), notes);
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
    account
        .repaired()
        .forEach((at, value) -> output.write(at, ByteBuffer.wrap(new byte[] {value})));
    new HeaderWriter(file, input, space)
        .write(tree, reportHolder, SalvageReportJson.of(report, null));
    return report;
  }

  private boolean hasContent() {
    return tree.nodes().size() > 1
        || !tree.root().attributes().isEmpty()
        || !tree.root().links().isEmpty();
  }

  private AddressSpace space(@Nullable SalvageOutput output) {
    return new AddressSpace(output, superblock, input, account);
  }

  private Format format() {
    return tree.netcdf().found() ? Format.NETCDF4 : Format.HDF5;
  }

  private List<SalvageReport.Array> resolve(SortedClaims claims, AddressSpace space)
      throws IOException {
    return new ChunkRecovery(path, file, input, superblock, tree, hints, notes).run(claims, space);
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
}
