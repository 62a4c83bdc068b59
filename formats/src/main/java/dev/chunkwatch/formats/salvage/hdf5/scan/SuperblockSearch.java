package dev.chunkwatch.formats.salvage.hdf5.scan;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.hdf5.model.StructureEncoder;
import java.io.IOException;
import java.nio.ByteBuffer;

/** Reads a file's own superblock, or makes one up if it is lost. */
public final class SuperblockSearch {
  /** Where the root group's header is, after a superblock of version 0. */
  private static final int OLD_ROOT = 96;

  private static final int OLD_ROOT_HEAP = 680;
  private static final int NEW_ROOT = 48;
  private static final int FIRST_BLOCK = 2048;

  private SuperblockSearch() {}

  public static Superblock find(SalvageInput input, SalvageNotes notes) throws IOException {
    long base = Math.max(0, Superblock.locate(input.source()));
    if (base > 0 && hasStructures(input, base)) {
      notes.add("the superblock is lost: the one at byte " + base + " is of a file stored as data");
      return guess(input, 0);
    }
    try {
      return Superblock.read(input.source());
    } catch (Defect e) {
      notes.add("the superblock is lost: " + e.getMessage());
      return guess(input, base);
    }
  }

  /** A user block holds no structures. */
  private static boolean hasStructures(SalvageInput input, long end) {
    StructureScan scan = new StructureScan(input, 0, end);
    return !scan.addresses(StructureScan.Kind.HEADER).isEmpty();
  }

  /** The library's defaults, under which the root group directly follows the superblock. */
  private static Superblock guess(SalvageInput input, long base) {
    boolean isNew = input.read(base + NEW_ROOT, 4).equals(ascii("OHDR"));
    boolean old =
        !isNew
            && (input.read(base + OLD_ROOT, 2).equals(ascii("\1\0"))
                || input.read(base + OLD_ROOT_HEAP, 4).equals(ascii("HEAP")));
    int size = old ? OLD_ROOT : NEW_ROOT;
    return new Superblock(
        base,
        old ? 0 : 3,
        8,
        8,
        1,
        Superblock.Ranks.DEFAULT,
        base + FIRST_BLOCK,
        Block.UNDEFINED,
        Block.UNDEFINED,
        size,
        size);
  }

  private static ByteBuffer ascii(String text) {
    return new StructureEncoder().text(text).buffer();
  }
}
