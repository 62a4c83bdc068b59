package dev.chunkwatch.formats.salvage.hdf5;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.hdf5.claim.CarvingClaimFinder;
import dev.chunkwatch.formats.salvage.hdf5.claim.ClaimValidator;
import dev.chunkwatch.formats.salvage.hdf5.claim.HistoryClaimFinder;
import dev.chunkwatch.formats.salvage.hdf5.claim.IndexClaimFinder;
import dev.chunkwatch.formats.salvage.hdf5.claim.LostIndexCarver;
import dev.chunkwatch.formats.salvage.hdf5.claim.SortedClaims;
import dev.chunkwatch.formats.salvage.hdf5.convention.Convention;
import dev.chunkwatch.formats.salvage.hdf5.convention.Repair;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.salvage.hdf5.model.NameList;
import dev.chunkwatch.formats.salvage.hdf5.model.ObjectTree;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.formats.salvage.hdf5.model.Sibling;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeObject;
import dev.chunkwatch.formats.salvage.hdf5.model.TreeReader;
import dev.chunkwatch.formats.salvage.hdf5.sibling.SiblingParts;
import dev.chunkwatch.formats.salvage.hdf5.write.AddressSpace;
import dev.chunkwatch.formats.salvage.hdf5.write.ClaimResolver;
import dev.chunkwatch.formats.salvage.hdf5.write.DamageFilter;
import dev.chunkwatch.formats.salvage.hdf5.write.TreeEditor;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.Location;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Finds the chunks of a tree's datasets, and gives each dataset its new extent and index. */
final class ChunkRecovery {
  private final String path;
  private final Hdf5File file;
  private final SalvageInput input;
  private final Superblock superblock;
  private final ObjectTree tree;
  private final SalvageHints hints;
  private final SalvageNotes notes;
  private final ClaimValidator validator;

  ChunkRecovery(
      String path,
      Hdf5File file,
      SalvageInput input,
      Superblock superblock,
      ObjectTree tree,
      SalvageHints hints,
      SalvageNotes notes) {
    this.path = path;
    this.file = file;
    this.input = input;
    this.superblock = superblock;
    this.tree = tree;
    this.hints = hints;
    this.notes = notes;
    validator = new ClaimValidator(input, tree.references(), notes);
  }

  /** Whether a sound commit would gain from more than a copy. */
  static boolean hasWorkOn(ByteSource commit, SalvageHints hints) throws IOException {
    try {
      Hdf5File file = Hdf5File.open(commit);
      TreeReader reader = new TreeReader(file, new ObjectTree(file, new SalvageNotes()));
      return hints.layouts().fromSibling()
          || !hints.damage().isEmpty()
          || Convention.of(reader, "").filter(it -> it.needsRepair(reader)).isPresent();
    } catch (Defect e) {
      return false;
    }
  }

  List<SalvageReport.Array> run(SortedClaims claims, AddressSpace space) throws IOException {
    Location like = hints.layouts().sibling().orElse(null);
    try (Sibling opened = like == null ? null : Sibling.open(like);
        SortedClaims settled = new SortedClaims()) {
      Optional<Sibling> sibling = Optional.ofNullable(opened);
      boolean lostMetadata = tree.nodes().stream().anyMatch(TreeObject::changed);
      List<DatasetRecovery> expected = claim(claims, sibling);
      DamageFilter damage = new DamageFilter(hints, tree.datasets(), notes);
      ClaimResolver resolver =
          new ClaimResolver(file, input, space, validator, damage, settled, superblock.unclosed());
      for (DatasetRecovery recovery : tree.datasets()) {
        resolver.settle(recovery, claims);
      }
      TreeEditor editor = new TreeEditor(file, tree, space);
      sibling.ifPresent(it -> new SiblingParts(it, editor, validator, notes).complete(expected));
      Convention.of(editor, path).ifPresent(it -> follow(it, editor, lostMetadata));
      return resolve(resolver);
    }
  }

  private void follow(Convention convention, TreeEditor editor, boolean lostMetadata) {
    if (lostMetadata
        || superblock.unclosed()
        || hints.commit()
        || hints.layouts().fromSibling()
        || tree.datasets().stream().anyMatch(DatasetRecovery::isDamaged)) {
      convention.repair(new Repair(editor, validator, notes, superblock.unclosed()));
    }
    List<String> missing = convention.missing(editor);
    if (!missing.isEmpty()) {
      notes.add(
          "%s, since it lacks %s; %s"
              .formatted(
                  convention.consequence(),
                  NameList.of(missing),
                  hints.layouts().fromSibling()
                      ? "the sibling cannot supply that, but h5py reads the data"
                      : "--like HEALTHY supplies what a finished file of the same program has, and h5py reads the data as it is"));
    }
  }

  private List<SalvageReport.Array> resolve(ClaimResolver resolver) throws IOException {
    List<SalvageReport.Array> arrays = new ArrayList<>();
    for (DatasetRecovery recovery : tree.datasets()) {
      if (recovery.isWithdrawn()) {
        resolver.skip(recovery);
        continue;
      }
      SalvageReport.Array array = resolver.resolve(recovery);
      if (array.inferred().chunks() > 0 && recovery.doubt().isPresent()) {
        notes.doubt(recovery.name(), recovery.doubt().get());
      } else if (array.inferred().chunks() > 0 && recovery.isUnproven()) {
        notes.add(
            "flushed data is right unless the job then deleted or shrank its dataset and reused the space; without the job's whole history that cannot be ruled out, so it is only inferred");
      }
      if (!recovery.holdsItsOwnData()) {
        notes.add(
            recovery.name()
                + " keeps its data in other datasets or files, which were not looked at");
      } else if (!tree.netcdf().isBareDimension(recovery.node().address())) {
        arrays.add(array);
      }
    }
    return arrays;
  }

  /** Returns the datasets that were added only because they were expected. */
  private List<DatasetRecovery> claim(SortedClaims claims, Optional<Sibling> sibling)
      throws IOException {
    List<DatasetRecovery> own = tree.datasets();
    HistoryClaimFinder fromHistory =
        hints
            .history()
            .map(
                history ->
                    new HistoryClaimFinder(
                        history, input, validator, claims, notes, superblock.unclosed()))
            .orElse(null);
    boolean watched = fromHistory != null && fromHistory.addDatasetsTo(tree);
    IndexClaimFinder fromIndex =
        new IndexClaimFinder(
            file, input, validator, claims, notes, superblock.unclosed() && !superblock.swmr());
    boolean needsProof = mayHaveFreedSpaceUnseen(watched);
    for (DatasetRecovery recovery : own) {
      if (!fromIndex.claim(recovery) && needsProof) {
        recovery.markUnproven();
      }
    }
    List<DatasetRecovery> expected = new ArrayList<>();
    if (fromHistory != null && watched && fromHistory.claim(hints.only().flatMap(tree::find))) {
      return expected;
    }
    CarvingClaimFinder carver =
        new CarvingClaimFinder(input, validator, claims, notes, hints, superblock);
    if (superblock.unclosed() || !tree.hasOwnRoot()) {
      hints.layouts().datasets().stream()
          .filter(layout -> tree.find(layout.path()).isEmpty())
          .forEach(layout -> tree.add(layout).ifPresent(expected::add));

      carver.claim(tree, sibling);
    } else if (carver.wasCut()) {
      carver.claim(tree, sibling);
    } else {
      hints.layouts().datasets().stream()
          .filter(
              layout ->
                  tree.hasLosses()
                      && !layout.filters().isEmpty()
                      && tree.find(layout.path()).isEmpty())
          .forEach(layout -> tree.add(layout).ifPresent(expected::add));
      new LostIndexCarver(file, input, validator, claims, notes).claim(tree, hints.only(), sibling);
    }
    hints
        .only()
        .filter(name -> tree.find(name).isEmpty())
        .ifPresent(name -> notes.add("no dataset " + name + " is known"));
    return expected;
  }

  /**
   * Whether the writer is known to have died, and may have deleted or shrunk a dataset after its
   * last flush. SWMR reuses no space, and a whole history would show it.
   */
  private boolean mayHaveFreedSpaceUnseen(boolean watched) throws IOException {
    if (watched && hints.history().filter(it -> it.complete() && !it.closed()).isPresent()) {
      return false;
    }
    try {
      Superblock stored = Superblock.read(input.source());
      return stored.unclosed() && !stored.swmr();
    } catch (Defect lost) {
      return false;
    }
  }
}
