package dev.chunkwatch.formats.plugin.transfer;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.storage.ByteSource;
import java.io.IOException;
import java.util.stream.IntStream;

/** Tells an HDF5 file whose signature was overwritten from a file of another format. */
public final class Hdf5Signature {
  private static final int BYTES = Superblock.SIGNATURE.length();

  /** PNG's signature has five bytes in common with HDF5's. */
  private static final int MIN_MATCHING_BYTES = 6;

  private Hdf5Signature() {}

  /** Whether most of the signature is there, or a superblock that fits the file follows it. */
  public static boolean isHit(ByteSource file) throws IOException {
    if (file.size() <= BYTES) {
      return false;
    }
    String start = TextModeTransfer.start(file, BYTES);
    long matching =
        IntStream.range(0, BYTES)
            .filter(i -> start.charAt(i) == Superblock.SIGNATURE.charAt(i))
            .count();
    if (matching >= MIN_MATCHING_BYTES) {
      return true;
    }
    try {
      return Superblock.read(new ReplacedStart(file, Superblock.SIGNATURE, BYTES)).recordedEnd()
          == file.size();
    } catch (Defect e) {
      return false;
    }
  }
}
