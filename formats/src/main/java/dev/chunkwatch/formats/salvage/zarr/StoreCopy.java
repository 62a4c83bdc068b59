package dev.chunkwatch.formats.salvage.zarr;

import dev.chunkwatch.formats.salvage.OutputAccess;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Iterator;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/** A copy of a store that is made in a hidden folder, and gets its name only once it is whole. */
final class StoreCopy implements Closeable {
  private final Path store;
  private final Path out;
  private final Path hidden;
  private final Path draft;
  private final boolean downloaded;

  StoreCopy(Path store, Path out, boolean downloaded) throws IOException {
    this.downloaded = downloaded;
    this.store = store;
    this.out = out;
    hidden = out.resolveSibling(".chunkwatch-" + UUID.randomUUID() + ".partial");
    draft = hidden.resolve("store");
    OutputAccess.OWNER.createFolder(hidden);
  }

  /** Copies the content that links lead to, so that the copy does not depend on the store. */
  void copyAllBut(Set<Path> left) throws IOException {
    try (Stream<Path> all = Files.walk(store, FileVisitOption.FOLLOW_LINKS)) {
      for (Iterator<Path> paths = all.iterator(); paths.hasNext(); ) {
        Path path = paths.next();
        if (Files.isDirectory(path)) {
          access(path).createFolder(copyOf(path));
        } else if (Files.isRegularFile(path) && !left.contains(path)) {
          try (FileChannel copy = create(path)) {
            Files.copy(path, Channels.newOutputStream(copy));
          }
        }
      }
    }
  }

  /** Creates the counterpart of one of the store's files. */
  FileChannel create(Path original) throws IOException {
    return access(original).createFile(copyOf(original));
  }

  void delete(Path original) throws IOException {
    Files.delete(copyOf(original));
  }

  void publish() throws IOException {
    Files.move(draft, out);
  }

  @Override
  public void close() throws IOException {
    try (Stream<Path> all = Files.walk(hidden)) {
      for (Path path : all.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(path);
      }
    }
  }

  static void writeAll(FileChannel file, ByteBuffer bytes) throws IOException {
    while (bytes.hasRemaining()) {
      file.write(bytes);
    }
  }

  private OutputAccess access(Path original) throws IOException {
    return downloaded ? OutputAccess.EVERYONE : OutputAccess.forCopy(original, out);
  }

  private Path copyOf(Path original) {
    return draft.resolve(store.relativize(original));
  }
}
