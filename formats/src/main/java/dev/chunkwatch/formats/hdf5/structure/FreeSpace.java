package dev.chunkwatch.formats.hdf5.structure;

import dev.chunkwatch.formats.check.Defect;

/** Free-space managers (III.H). Only writers use them, so their checksums are all that is read. */
final class FreeSpace {
  private static final int OLD_PERSISTENT = 1;

  private FreeSpace() {}

  /** Reads the managers that a file space info message lists. */
  static void readManagers(Hdf5File file, HeaderMessage message) throws Defect {
    // A library that did not know this message has since written to the file, and left it stale.
    if (message.has(HeaderMessage.WAS_UNKNOWN)) {
      return;
    }
    Block in = message.body(file);
    int managers;
    if (in.version(0, 1) == 0) {
      managers = in.u8() == OLD_PERSISTENT ? 6 : 0;
      in.skip(file.lengthSize());
    } else {
      managers = in.skip(1).u8() != 0 ? 12 : 0;
      in.skip(2L * file.lengthSize() + 2 + file.offsetSize());
    }
    for (int i = 0; i < managers; i++) {
      read(file, in.address());
    }
  }

  static void read(Hdf5File file, long address) throws Defect {
    // A writer settles its free space only as it closes the file.
    if (address == Block.UNDEFINED || file.superblock().unclosed()) {
      return;
    }
    long size = 18 + 7L * file.lengthSize() + file.offsetSize();
    Block header = file.readChecked(address, size, "FSHD", "free-space manager");
    header.version(0, 0);
    long sections = header.skip(9 + 5L * file.lengthSize()).address();
    long used = header.length();
    if (sections != Block.UNDEFINED && used > 0) {
      file.readChecked(sections, used, "FSSE", "free-space list");
    }
  }
}
