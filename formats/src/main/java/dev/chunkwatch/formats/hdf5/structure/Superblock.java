package dev.chunkwatch.formats.hdf5.structure;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * The superblock (II.A).
 *
 * @param base the byte at which it lies; every address counts from here
 * @param flags the file consistency flags
 * @param recordedEnd the size of the file when the superblock was last written
 * @param driver the address of the driver information block in versions 0 and 1
 * @param extension the address of the superblock extension in versions 2 and 3
 * @param root the address of the root group's object header
 * @param size the size of the superblock itself
 */
public record Superblock(
    long base,
    int version,
    int offsetSize,
    int lengthSize,
    int flags,
    Ranks ranks,
    long recordedEnd,
    long driver,
    long extension,
    long root,
    int size) {
  public static final String SIGNATURE = "\211HDF\r\n\032\n";
  private static final int WRITING = 1;
  private static final int CONSISTENT = 2;
  private static final int SWMR = 4;
  private static final int MAX_BYTES = 256;

  /** Half the capacity of the nodes of version 1 B-trees. */
  public record Ranks(int groupLeaf, int groupInternal, int chunk) {
    public static final Ranks DEFAULT = new Ranks(4, 16, 32);
  }

  /** Where the signature is: at 0, or after a user block at 512, 1024 and so on. Otherwise -1. */
  public static long locate(ByteSource source) throws IOException {
    for (long at = 0; at >= 0 && at <= source.size() - 8; at = Math.max(512, at * 2)) {
      if (fetch(source, at, 8).startsWith(SIGNATURE)) {
        return at;
      }
    }
    return -1;
  }

  public static Superblock read(ByteSource source) throws IOException, Defect {
    long base = locate(source);
    if (base < 0) {
      throw Defect.damaged(FindingKind.BAD_METADATA, "the file has no HDF5 signature");
    }
    for (int attempt = 1; ; attempt++) {
      try {
        return parse(fetch(source, base, MAX_BYTES), base);
      } catch (Defect e) {
        // A flush rewrites the superblock in place, so a read can be torn.
        if (attempt == 3) {
          throw e;
        }
      }
    }
  }

  /** Whether a writer has, or died with, the file open. Old libraries left 3 in closed files. */
  public boolean unclosed() {
    return swmr() || ((flags & WRITING) != 0 && (version >= 3 || (flags & CONSISTENT) == 0));
  }

  public boolean swmr() {
    return (flags & SWMR) != 0;
  }

  private static Block fetch(ByteSource source, long at, int max) throws IOException {
    byte[] bytes = new byte[(int) Math.min(max, source.size() - at)];
    source.read(at, ByteBuffer.wrap(bytes));
    return new Block(bytes, new Block.Origin("superblock", at, 8, 8));
  }

  private static Superblock parse(Block in, long base) throws Defect {
    requireBytes(in, 16);
    int version = in.skip(8).version(0, 3);
    if (version < 2) {
      in.version(0, 0); // free space
      in.version(0, 0); // root entry
      in.skip(1).version(0, 0); // shared header
    }
    int offsets = fieldWidth(in);
    int lengths = fieldWidth(in);
    int size = version < 2 ? 48 + 4 * version + 5 * offsets + lengths : 16 + 4 * offsets;
    requireBytes(in, size);

    Ranks ranks = Ranks.DEFAULT;
    long flags;
    if (version < 2) {
      int leaf = in.skip(1).u16();
      int internal = in.u16();
      flags = in.u32();
      ranks = new Ranks(leaf, internal, version == 1 ? in.take(4).u16() : ranks.chunk());
      in.require(leaf > 0 && internal > 0 && ranks.chunk() > 0, "gives B-trees no room");
    } else if (in.rewound().take(size).checksumHolds()) {
      flags = in.u8();
    } else {
      throw in.checksumMismatch();
    }
    in.require(flags <= (WRITING | CONSISTENT | SWMR), "has unknown status flags");

    long recordedBase = in.unsigned(offsets);
    long second = in.unsignedOrUndefined(offsets);
    // A user block may have been added or cut off since, which moves the end with the base.
    long end = in.unsigned(offsets) - recordedBase + base;
    long driver = Block.UNDEFINED;
    if (version < 2) {
      in.require(second == Block.UNDEFINED, "has an extension that its version does not allow");
      driver = in.unsignedOrUndefined(offsets);
      in.skip(lengths);
    }
    long root = in.unsignedOrUndefined(offsets);
    in.require(version >= 2 || in.u32() <= 2, "has a root entry of an unknown kind");
    return new Superblock(
        base, version, offsets, lengths, (int) flags, ranks, end, driver, second, root, size);
  }

  private static int fieldWidth(Block in) throws Defect {
    int width = in.u8();
    if (width == 16 || width == 32) {
      throw Defect.unverified(
          FindingKind.LIMIT, "addresses or sizes of " + width + " bytes are not read");
    }
    in.require(width == 2 || width == 4 || width == 8, "gives addresses an impossible width");
    return width;
  }

  private static void requireBytes(Block in, int size) throws Defect {
    if (in.position() + in.remaining() < size) {
      throw Defect.damaged(FindingKind.TRUNCATED, "the file ends inside its superblock");
    }
  }
}
