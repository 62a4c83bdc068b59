package dev.chunkwatch.formats.storage;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** A private, temporary copy of a file or folder of any storage, for code that needs a path. */
public final class LocalCopy implements Closeable {
  private static final int FILES_AHEAD = 64;

  private final Path holder;

  private LocalCopy(Path holder) {
    this.holder = holder;
  }

  /** Copies into a hidden folder within {@code place}. */
  public static LocalCopy of(StorageEntry original, Path place) throws IOException {
    LocalCopy copy = new LocalCopy(Files.createTempDirectory(place, ".chunkwatch-download"));
    try {
      copy(original, copy.path());
    } catch (IOException | RuntimeException e) {
      copy.close();
      throw e;
    }
    return copy;
  }

  public Path path() {
    return holder.resolve("copy");
  }

  private static void copy(StorageEntry original, Path to) throws IOException {
    if (original instanceof StorageEntry.File file) {
      copy(file, to);
      return;
    }
    StorageEntry.Folder folder = (StorageEntry.Folder) original;
    Files.createDirectory(to);
    List<String> names = new ArrayList<>();
    folder.list(names::add);
    for (int next = 0, announced = 0; next < names.size(); next++) {
      for (; announced < Math.min(names.size(), next + FILES_AHEAD); announced++) {
        if (folder.child(names.get(announced)) instanceof StorageEntry.File file) {
          file.opener().expect();
        }
      }
      copy(folder.requireChild(names.get(next)), to.resolve(names.get(next)));
    }
  }

  private static void copy(StorageEntry.File file, Path to) throws IOException {
    try (ByteSource bytes = file.opener().open();
        OutputStream out = Files.newOutputStream(to, StandardOpenOption.CREATE_NEW)) {
      ByteBuffer piece = ByteBuffer.allocate((int) Math.min(ByteSource.PIECE, bytes.size()));
      for (long at = 0; at < bytes.size(); at += piece.limit()) {
        bytes.read(at, piece.clear().limit((int) Math.min(piece.capacity(), bytes.size() - at)));
        out.write(piece.array(), 0, piece.limit());
      }
    }
  }

  @Override
  public void close() throws IOException {
    try (Stream<Path> all = Files.walk(holder)) {
      for (Path path : all.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(path);
      }
    }
  }
}
