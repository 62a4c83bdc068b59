package dev.chunkwatch.formats;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.storage.ReadGuard;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * How one target is checked.
 *
 * @param roots for a target given as a path, nothing outside these folders is read, wherever a link
 *     or a file's contents point
 * @param guard nor is anything that this refuses
 * @param requireAllChunks whether chunks that were never stored make a target incomplete
 * @param allowGaps whether a gap is only worth knowing, and leaves the verdict alone
 * @param listener gets digests, which are only computed for it
 * @param onFinding gets every finding in a repeatable order, also those that a report leaves out
 * @param onRead gets the size of each read, on any thread
 */
public record VerifyOptions(
    List<Path> roots,
    ReadGuard guard,
    Depth depth,
    boolean requireAllChunks,
    boolean allowGaps,
    @Nullable ChunkListener listener,
    Consumer<Finding> onFinding,
    LongConsumer onRead) {

  /** A full check that may read anywhere. */
  public static final VerifyOptions DEFAULT =
      new VerifyOptions(
          List.of(Path.of("/")),
          ReadGuard.NONE,
          Depth.FULL,
          false,
          false,
          null,
          finding -> {},
          bytes -> {});

  public VerifyOptions withRoots(List<Path> folders) {
    return new VerifyOptions(
        List.copyOf(folders),
        guard,
        depth,
        requireAllChunks,
        allowGaps,
        listener,
        onFinding,
        onRead);
  }

  public VerifyOptions withGuard(ReadGuard rights) {
    return new VerifyOptions(
        roots, rights, depth, requireAllChunks, allowGaps, listener, onFinding, onRead);
  }

  public VerifyOptions withDepth(Depth wanted) {
    return new VerifyOptions(
        roots, guard, wanted, requireAllChunks, allowGaps, listener, onFinding, onRead);
  }

  public VerifyOptions withRequireAllChunks(boolean required) {
    return new VerifyOptions(roots, guard, depth, required, allowGaps, listener, onFinding, onRead);
  }

  public VerifyOptions withAllowGaps(boolean allowed) {
    return new VerifyOptions(
        roots, guard, depth, requireAllChunks, allowed, listener, onFinding, onRead);
  }

  public VerifyOptions withListener(@Nullable ChunkListener digests) {
    return new VerifyOptions(
        roots, guard, depth, requireAllChunks, allowGaps, digests, onFinding, onRead);
  }

  public VerifyOptions withOnFinding(Consumer<Finding> sink) {
    return new VerifyOptions(
        roots, guard, depth, requireAllChunks, allowGaps, listener, sink, onRead);
  }

  public VerifyOptions withOnRead(LongConsumer progress) {
    return new VerifyOptions(
        roots, guard, depth, requireAllChunks, allowGaps, listener, onFinding, progress);
  }
}
