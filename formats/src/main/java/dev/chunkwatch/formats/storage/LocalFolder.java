package dev.chunkwatch.formats.storage;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A folder of the file system, by a path that is permitted and has no links. */
final class LocalFolder implements StorageEntry.Folder {
  private final Path path;
  private final LocalStorage storage;
  private final boolean linked;
  private final @Nullable List<KnownFolders.Entry> known;

  /** The paths of listed names, which this locale may be unable to rebuild from a string. */
  private final Map<String, Path> nonAsciiNames = new HashMap<>(0);

  LocalFolder(Path path, LocalStorage storage, boolean linked) {
    this.path = path;
    this.linked = linked;
    this.storage = storage;
    this.known = storage.known().listing(path);
  }

  @Override
  public Object identity() {
    return path;
  }

  @Override
  public boolean isLinked() {
    return linked;
  }

  @Override
  public void list(Consumer<String> names) throws IOException {
    if (known != null) {
      known.forEach(entry -> names.accept(nameOf(path.resolve(entry.name()))));
      return;
    }
    try (DirectoryStream<Path> children = storage.guard().list(path)) {
      for (Path child : children) {
        names.accept(nameOf(path.resolve(child.getFileName())));
      }
    } catch (DirectoryIteratorException e) {
      throw e.getCause();
    }
  }

  private String nameOf(Path child) {
    String name = child.getFileName().toString();
    for (int i = 0; i < name.length(); i++) {
      if (name.charAt(i) > 0x7f) {
        // A URI keeps the name's own bytes, and reads them as UTF-8.
        String decoded = new java.io.File(child.toUri().getPath()).getName();
        nonAsciiNames.put(decoded, child);
        return decoded;
      }
    }
    return name;
  }

  @Override
  public boolean contains(String name) throws IOException {
    if (known != null) {
      return find(known, path.resolve(name)) != null;
    }
    storage.guard().reach(path.resolve(name));
    try {
      Files.readAttributes(
          path.resolve(name), BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
      return true;
    } catch (NoSuchFileException e) {
      return false;
    }
  }

  @Override
  public @Nullable StorageEntry child(String name) throws IOException {
    Path child;
    BasicFileAttributes attributes;
    try {
      child = nonAsciiNames.containsKey(name) ? nonAsciiNames.get(name) : path.resolve(name);
      if (known != null) {
        KnownFolders.Entry entry = find(known, child);
        if (entry == null) {
          return null;
        } else if (entry.size() == KnownFolders.FOLDER) {
          return new LocalFolder(child, storage, false);
        } else if (entry.size() != KnownFolders.UNKNOWN) {
          return storage.file(child, entry.size());
        }
      }
      storage.guard().reach(child);
      attributes =
          Files.readAttributes(child, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
    } catch (NoSuchFileException e) {
      return null;
    } catch (InvalidPathException e) {
      throw new IOException("its name cannot be a file's name here", e);
    }
    return attributes.isSymbolicLink() ? follow(child) : storage.entry(child, attributes, false);
  }

  private static KnownFolders.@Nullable Entry find(List<KnownFolders.Entry> sorted, Path child) {
    int at = Collections.binarySearch(sorted, new KnownFolders.Entry(child.getFileName(), 0));
    return at < 0 ? null : sorted.get(at);
  }

  private StorageEntry follow(Path link) throws IOException {
    try {
      Path real = storage.resolve(link);
      return storage.entry(real, Files.readAttributes(real, BasicFileAttributes.class), true);
    } catch (NoSuchFileException e) {
      throw new IOException("it is a link that leads nowhere", e);
    }
  }
}
