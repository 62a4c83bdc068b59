package dev.chunkwatch.revalidator;

import java.io.IOException;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/**
 * The names, inodes, sizes and modification times of a target's files, summed up. Two are compared
 * with each other and never with a clock, since a file server's may differ from ours.
 */
record Snapshot(long files, long bytes, long hash) {
  static Snapshot of(Path target) throws InterruptedException {
    return of(target, Long.MAX_VALUE);
  }

  /** Stops once it has seen more than {@code mostFiles}. */
  static Snapshot of(Path target, long mostFiles) throws InterruptedException {
    Survey survey = new Survey(mostFiles);
    try {
      Files.walkFileTree(target, survey);
    } catch (IOException e) {
      survey.visitFileFailed(target, e);
    }
    if (Thread.interrupted()) {
      throw new InterruptedException();
    }
    return new Snapshot(survey.files, survey.bytes, survey.hash);
  }

  private static final class Survey extends SimpleFileVisitor<Path> {
    private final long mostFiles;
    private long files;
    private long bytes;
    private long hash;

    Survey(long mostFiles) {
      this.mostFiles = mostFiles;
    }

    @Override
    public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
      bytes += attributes.size();
      long modified = attributes.lastModifiedTime().to(TimeUnit.NANOSECONDS);
      long state = Hashes.mix(Objects.hashCode(attributes.fileKey()), attributes.size());
      return count(file, Hashes.mix(state, modified));
    }

    @Override
    public FileVisitResult visitFileFailed(Path file, IOException e) {
      return count(file, 0);
    }

    @Override
    public FileVisitResult postVisitDirectory(Path folder, IOException e) {
      return e == null ? FileVisitResult.CONTINUE : count(folder, 0);
    }

    private FileVisitResult count(Path file, long state) {
      hash += Hashes.mix(state, file.hashCode());
      return ++files > mostFiles || Thread.currentThread().isInterrupted()
          ? FileVisitResult.TERMINATE
          : FileVisitResult.CONTINUE;
    }
  }
}
