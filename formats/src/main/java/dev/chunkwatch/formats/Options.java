package dev.chunkwatch.formats;

import dev.chunkwatch.formats.check.Finding;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * How one target is checked.
 *
 * @param roots nothing outside these folders is read, wherever a link or a file's contents point
 * @param requireAllChunks whether chunks that were never stored make a target incomplete
 * @param listener gets digests, which are only computed for it
 * @param onFinding gets every finding in a repeatable order, also those that a report leaves out
 * @param onRead gets the size of each read, on any thread
 */
public record Options(
    List<Path> roots,
    Depth depth,
    boolean requireAllChunks,
    @Nullable ChunkListener listener,
    Consumer<Finding> onFinding,
    LongConsumer onRead) {

  /** A full check that may read anywhere. */
  public static final Options DEFAULT =
      new Options(List.of(Path.of("/")), Depth.FULL, false, null, finding -> {}, bytes -> {});

  public Options withRoots(List<Path> folders) {
    return new Options(List.copyOf(folders), depth, requireAllChunks, listener, onFinding, onRead);
  }

  public Options withDepth(Depth wanted) {
    return new Options(roots, wanted, requireAllChunks, listener, onFinding, onRead);
  }

  public Options withRequireAllChunks(boolean required) {
    return new Options(roots, depth, required, listener, onFinding, onRead);
  }

  public Options withListener(@Nullable ChunkListener digests) {
    return new Options(roots, depth, requireAllChunks, digests, onFinding, onRead);
  }

  public Options withOnFinding(Consumer<Finding> sink) {
    return new Options(roots, depth, requireAllChunks, listener, sink, onRead);
  }

  public Options withOnRead(LongConsumer progress) {
    return new Options(roots, depth, requireAllChunks, listener, onFinding, progress);
  }
}
