package dev.chunkwatch.formats.salvage.hdf5;

import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.hdf5.claim.CarvingClaimFinder;
import dev.chunkwatch.formats.salvage.hdf5.claim.ClaimValidator;
import dev.chunkwatch.formats.salvage.hdf5.claim.HistoryClaimFinder;
import dev.chunkwatch.formats.salvage.hdf5.claim.IndexClaimFinder;
import dev.chunkwatch.formats.salvage.hdf5.claim.SortedClaims;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.salvage.hdf5.model.ObjectTree;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.formats.salvage.hdf5.write.AddressSpace;
import dev.chunkwatch.formats.salvage.hdf5.write.ClaimResolver;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** Finds the chunks of a tree's datasets, and gives each dataset its new extent and index. */
final class ChunkRecovery {
  private final Hdf5File file;
  private final SalvageInput input;
  private final Superblock superblock;
  private final ObjectTree tree;
  private final SalvageHints hints;
  private final SalvageNotes notes;
  private final ClaimValidator validator;

  ChunkRecovery(
      Hdf5File file,
      SalvageInput input,
      Superblock superblock,
      ObjectTree tree,
      SalvageHints hints,
      SalvageNotes notes) {
    this.file = file;
    this.input = input;
    this.superblock = superblock;
    this.tree = tree;
    this.hints = hints;
    this.notes = notes;
    validator = new ClaimValidator(input, tree.references(), notes);
  }

  List<SalvageReport.Array> run(SortedClaims claims, AddressSpace space) throws IOException {
    claim(claims);
    ClaimResolver resolver =
        new ClaimResolver(file, input, space, validator, claims, superblock.unclosed());
    List<SalvageReport.Array> arrays = new ArrayList<>();
    for (DatasetRecovery recovery : tree.datasets()) {
      SalvageReport.Array array = resolver.resolve(recovery);
      if (array.inferred().chunks() > 0) {
        recovery.doubt().ifPresent(why -> notes.doubt(recovery.name(), why));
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

  private void claim(SortedClaims claims) throws IOException {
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
    own.forEach(fromIndex::claim);
    if (fromHistory != null && watched && fromHistory.claim(hints.only().flatMap(tree::find))) {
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
      new CarvingClaimFinder(input, validator, claims, notes, hints, superblock).claim(tree);
    }
  }
}
