package dev.chunkwatch.cli.stack.cap;

import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.regex.Pattern;

/**
 * The room that a stack takes in its data folder, without what Kafka is about to delete.
 *
 * @param state the part that holds jobs and targets: in Kafka, in the monitor and in the index
 */
public record FolderSize(long total, long state) {
  private static final long BLOCK = 4096;

  /** Kafka's indexes are sparse files, of which about a two-hundredth of the log is used. */
  private static final Pattern SPARSE = Pattern.compile(".*\\.(time)?index(\\.\\w+)?");

  /** Whatever else a user keeps in the folder, such as a backup, must not cost history. */
  private static final Pattern OWN =
      Pattern.compile("(kafka|state|kept|queries|console-\\d+|ingested|stack\\.log)(/.*)?");

  private static final Pattern STATE =
      Pattern.compile("(state/[^/]+|queries|kafka/[^/]+(\\.files|\\.jobs|-changelog)-\\d+)/.*");

  public static FolderSize of(Path folder) throws IOException {
    Path root = folder.toRealPath();
    long[] total = {0};
    long[] state = {0};
    Files.walkFileTree(
        root,
        new SimpleFileVisitor<>() {
          @Override
          public FileVisitResult preVisitDirectory(Path inner, BasicFileAttributes attributes) {
            return inner.equals(root) || OWN.matcher(root.relativize(inner).toString()).matches()
                ? FileVisitResult.CONTINUE
                : FileVisitResult.SKIP_SUBTREE;
          }

          @Override
          public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
            String name = root.relativize(file).toString();
            if (name.endsWith(".deleted") || !OWN.matcher(name).matches()) {
              return FileVisitResult.CONTINUE;
            }
            long bytes = SPARSE.matcher(name).matches() ? BLOCK : attributes.size();
            long blocks = (bytes + BLOCK - 1) / BLOCK * BLOCK;
            total[0] += blocks;
            state[0] += STATE.matcher(name).matches() ? blocks : 0;
            return FileVisitResult.CONTINUE;
          }

          /** Kafka and RocksDB delete files all the time. */
          @Override
          public FileVisitResult visitFileFailed(Path file, IOException e) {
            return FileVisitResult.CONTINUE;
          }
        });
    return new FolderSize(total[0], state[0]);
  }
}
