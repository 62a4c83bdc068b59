package dev.chunkwatch.formats.salvage.hdf5;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.salvage.FullCheck;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.WriteHistory;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.util.Optional;

/**
 * Recognises a killed writer's file on which {@code h5clear -s} was run. That marks the file as
 * closed, and cuts it to the length that its superblock had at the last flush. Any other cut leaves
 * the file shorter than that length.
 */
public final class CutByClearing {
  private static final String GONE =
      "; what lay beyond is not in this file, so salvage a copy or snapshot from before that";

  /** The block that the library reserves for metadata when it creates a file. */
  private static final int FIRST_BLOCK = 2048;

  private CutByClearing() {}

  /** Says what happened, if there is a sign of it. */
  public static Optional<String> detect(
      SalvageInput input, Optional<WriteHistory> history, FullCheck check)
      throws IOException, InterruptedException {
    Superblock superblock = closedAtItsLength(input).orElse(null);
    if (superblock == null) {
      return Optional.empty();
    }
    long size = input.size();
    if (history.isPresent() && !history.get().closed()) {
      long[] written = {0};
      history.get().forEachWrite(w -> written[0] = Math.max(written[0], w.offset() + w.length()));
      if (written[0] > size) {
        return Optional.of(
            "after its writer died, the file was cut from %d to %d bytes and marked as closed, as `h5clear -s` does%s"
                .formatted(written[0], size, GONE));
      }
    }
    long start = superblock.base() + superblock.size();
    boolean neverFlushed =
        size == superblock.base() + FIRST_BLOCK && input.isBlank(start, size - start);
    // Only SWMR writers put metadata on disk that points past the recorded length.
    boolean pointsBeyond =
        superblock.version() >= 3 && check.findsInStructure(FindingKind.OUTSIDE_FILE);
    return neverFlushed || pointsBeyond
        ? Optional.of(
            "the file is marked as closed but was never finished, so `h5clear -s` has probably cut it to its %d bytes%s"
                .formatted(size, GONE))
        : Optional.empty();
  }

  /** A note for a file without data, which may as well have been closed before it got any. */
  public static Optional<String> possibility(SalvageInput input) throws IOException {
    return closedAtItsLength(input)
        .map(
            superblock ->
                "if `h5clear -s` was run on it, that has cut off all that was written after its last flush"
                    + GONE);
  }

  private static Optional<Superblock> closedAtItsLength(SalvageInput input) throws IOException {
    try {
      return Optional.of(Superblock.read(input.source()))
          .filter(superblock -> !superblock.unclosed() && superblock.recordedEnd() == input.size());
    } catch (Defect e) {
      return Optional.empty();
    }
  }
}
