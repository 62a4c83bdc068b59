package dev.chunkwatch.formats.hdf5;

import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.hdf5.model.ByteAccount;
import dev.chunkwatch.formats.salvage.hdf5.model.ObjectTree;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.formats.salvage.hdf5.scan.LostAndFound;
import dev.chunkwatch.formats.salvage.hdf5.scan.ScannedSource;
import dev.chunkwatch.formats.salvage.hdf5.scan.SuperblockSearch;
import dev.chunkwatch.formats.salvage.hdf5.scan.ZeroedBlocks;
import dev.chunkwatch.formats.storage.MemorySource;
import java.io.IOException;

/** For Jazzer: whatever the bytes, the scan for lost objects ends soon and with no exception. */
public final class SalvageFuzzTarget {
  private SalvageFuzzTarget() {}

  public static void fuzzerTestOneInput(byte[] bytes) throws IOException {
    SalvageNotes notes = new SalvageNotes();
    SalvageInput original = new SalvageInput(new MemorySource(bytes), work -> {});
    ScannedSource source = ScannedSource.of(original, notes);
    SalvageInput input = original.over(source);
    ByteAccount account = new ByteAccount();
    Hdf5File file = new Hdf5File(source, SuperblockSearch.find(input, notes), account);
    ObjectTree tree = new ObjectTree(file, notes);
    new LostAndFound(file, source, input, tree, account, notes).search(true, SalvageHints.NONE);
    ZeroedBlocks.mark(file, input, tree, account, false);
    account.close(input, false, notes);
  }
}
