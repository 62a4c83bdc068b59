package dev.chunkwatch.formats.hdf5.group;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.Block;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongPredicate;

/**
 * Picks link messages out of a heap block or a header's block without the index that lists them.
 * The space of a deleted link is not cleared, so these links may no longer exist.
 */
public final class LooseLinks {
  /** After this many false starts, the bytes are no longer those of the block. */
  private static final int MAX_MISSES = 256;

  private LooseLinks() {}

  /** The hard links in some bytes whose targets are {@code wanted}. */
  public static List<Link.Hard> in(Hdf5File file, long address, long length, LongPredicate wanted) {
    List<Link.Hard> links = new ArrayList<>();
    try {
      Block block = file.peek(address, length, "block of links");
      ByteBuffer bytes = block.rest();
      int misses = 0;
      for (int at = 0; misses < MAX_MISSES && at + 3 + file.offsetSize() < bytes.limit(); at++) {
        // The version, then flags that give the name's length one byte.
        if (bytes.get(at) == 1 && (bytes.get(at + 1) & ~0x1c) == 0) {
          int taken = take(block.rewound().skip(at), file.size(), wanted, links);
          misses = taken > 0 ? 0 : misses + 1;
          at += taken;
        }
      }
      return links;
    } catch (Defect e) {
      return links;
    }
  }

  /** Returns how many bytes after the first were a link. */
  private static int take(Block in, long fileSize, LongPredicate wanted, List<Link.Hard> links) {
    int before = in.remaining();
    try {
      if (LinkGroup.parse(in) instanceof Link.Hard link
          && link.address() > 0
          && link.address() < fileSize
          && link.name().bytes().chars().allMatch(c -> c >= ' ')) {
        if (wanted.test(link.address())) {
          links.add(link);
        }
        return before - in.remaining() - 1;
      }
      return 0;
    } catch (Defect notALink) {
      return 0;
    }
  }
}
