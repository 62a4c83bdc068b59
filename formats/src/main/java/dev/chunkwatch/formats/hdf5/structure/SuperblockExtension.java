package dev.chunkwatch.formats.hdf5.structure;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.schemas.FindingKind;
import java.util.function.Consumer;

/** What holds for a whole file besides its superblock (II.B and II.C). */
public final class SuperblockExtension {
  private SuperblockExtension() {}

  /**
   * Reads the extension, and sets up {@code file} with the B-tree ranks and shared messages in it.
   *
   * @throws Defect if the rest of the file cannot be read by address
   */
  public static void apply(Hdf5File file, Consumer<Defect> lost) throws Defect {
    Superblock superblock = file.superblock();
    if (superblock.driver() != Block.UNDEFINED) {
      if (file.size() == superblock.base() + superblock.size()) {
        throw Defect.unverified(
            FindingKind.UNSUPPORTED_FEATURE,
            "the file is only a superblock that refers to a driver, like the stub of the subfiling"
                + " driver, whose other files are not read");
      }
      Block in = file.read(superblock.driver(), 16, "driver information block");
      in.version(0, 0);
      throw spread(in.skip(7));
    }
    if (superblock.extension() == Block.UNDEFINED) {
      return;
    }
    ObjectHeader header;
    try {
      header = ObjectHeader.read(file, superblock.extension(), lost);
    } catch (Defect e) {
      lost.accept(e);
      return;
    }
    if (header.has(MessageType.DRIVER_INFO)) {
      throw spread(header.body(file, MessageType.DRIVER_INFO).skip(1));
    }
    if (header.has(MessageType.CACHE_IMAGE)) {
      throw Defect.unverified(
          FindingKind.UNSUPPORTED_FEATURE,
          "the file keeps its metadata in a cache image, which is not read; h5clear -m on a copy"
              + " removes it");
    }
    for (HeaderMessage message : header.messages()) {
      try {
        switch (message.type()) {
          case BTREE_RANKS -> file.useRanks(ranks(message.body(file)));
          case SHARED_MESSAGE_TABLE -> file.shared().readTable(file, message.body(file), lost);
          case FILE_SPACE_INFO -> FreeSpace.readManagers(file, message);
          case UNKNOWN ->
              throw Defect.unverified(
                  FindingKind.UNSUPPORTED_FEATURE,
                  "the superblock extension has a message of unknown type");
          default -> {}
        }
      } catch (Defect e) {
        lost.accept(e);
      }
    }
  }

  private static Superblock.Ranks ranks(Block in) throws Defect {
    in.version(0, 0);
    int chunk = in.u16();
    int internal = in.u16();
    return new Superblock.Ranks(in.u16(), internal, chunk);
  }

  private static Defect spread(Block driver) throws Defect {
    String name = driver.name(8).bytes();
    driver.require(name.matches("[ -~]+"), "names no driver");
    return Defect.unverified(
        FindingKind.UNSUPPORTED_FEATURE,
        "the file is one of a set written by the driver " + name + ", which is not read");
  }
}
