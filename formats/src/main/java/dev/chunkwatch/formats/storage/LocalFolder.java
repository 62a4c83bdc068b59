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
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A folder of the file system, by a path that is permitted and has no links. */
public final class LocalFolder implements Location.Folder {
  private final Path path;
  private final LocalStorage roots;
  private final boolean linked;

  /** Listed names that may not survive the trip through a string in this locale. */
  private final Map<String, Path> beyondAscii = new HashMap<>(0);

  public LocalFolder(Path path, LocalStorage roots) {
    this(path, roots, false);
  }

  private LocalFolder(Path path, LocalStorage roots, boolean linked) {
    this.path = path;
    this.linked = linked;
    this.roots = roots;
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
    try (DirectoryStream<Path> children = Files.newDirectoryStream(path)) {
      for (Path child : children) {
        names.accept(nameOf(child));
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
        beyondAscii.put(decoded, child);
        return decoded;
      }
    }
    return name;
  }

  @Override
  public @Nullable Location child(String name) throws IOException {
    Path child;
    BasicFileAttributes attributes;
    try {
      child = beyondAscii.containsKey(name) ? beyondAscii.get(name) : path.resolve(name);
      attributes =
          Files.readAttributes(child, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
    } catch (NoSuchFileException e) {
      return null;
    } catch (InvalidPathException e) {
      throw new IOException("its name cannot be a file's name here", e);
    }
    return attributes.isSymbolicLink() ? follow(child) : entry(child, attributes, false);
  }

  private Location follow(Path link) throws IOException {
    try {
      Path real = roots.resolve(link);
      return entry(real, Files.readAttributes(real, BasicFileAttributes.class), true);
    } catch (NoSuchFileException e) {
      throw new IOException("it is a link that leads nowhere", e);
    }
  }

  private Location entry(Path real, BasicFileAttributes attributes, boolean byLink)
      throws IOException {
    if (attributes.isDirectory()) {
      return new LocalFolder(real, roots, byLink);
    }
    if (!attributes.isRegularFile()) {
      throw new IOException("it is not a regular file");
    }
    return new Location.File(attributes.size(), () -> FileSource.open(real));
  }
}
