package dev.chunkwatch.formats;

import dev.chunkwatch.formats.plugin.FormatPlugins;
import dev.chunkwatch.formats.plugin.OpenTarget;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.storage.SideFile;
import java.io.IOException;
import java.nio.file.FileSystemLoopException;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Finds the targets in a local folder. Links are followed, and no folder is searched twice. */
public final class TargetSearch extends SimpleFileVisitor<Path> {
  private final List<Path> found = new ArrayList<>();
  private final Set<Object> searched = new HashSet<>();

  private TargetSearch() {}

  /**
   * The targets at or under a path, sorted. Any file but the guard's side files is its own target.
   * What cannot be read is listed too, so that its verdict says so.
   */
  public static List<Path> under(Path path) throws IOException {
    if (!Files.isDirectory(path)) {
      return isSideFile(path) ? List.of() : List.of(path);
    }
    TargetSearch search = new TargetSearch();
    Files.walkFileTree(path, Set.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE, search);
    Collections.sort(search.found);
    return search.found;
  }

  @Override
  public FileVisitResult preVisitDirectory(Path folder, BasicFileAttributes attributes) {
    if (attributes.fileKey() != null && !searched.add(attributes.fileKey())) {
      return FileVisitResult.SKIP_SUBTREE;
    }
    if (isTargetFolder(folder)) {
      found.add(folder);
      return FileVisitResult.SKIP_SUBTREE;
    }
    return FileVisitResult.CONTINUE;
  }

  @Override
  public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) {
    if (isSideFile(file)) {
      return FileVisitResult.CONTINUE;
    }
    boolean named = FormatPlugins.isNamedLikeTargetFile(Location.of(file));
    // Only a link that leads nowhere is visited as a link.
    if (attributes.isSymbolicLink()
        ? named
        : attributes.isRegularFile() && (named || mayBeTargetFile(file))) {
      found.add(file);
    }
    return FileVisitResult.CONTINUE;
  }

  @Override
  public FileVisitResult visitFileFailed(Path file, IOException e) {
    if (!(e instanceof FileSystemLoopException || e instanceof NoSuchFileException)) {
      found.add(file);
    }
    return FileVisitResult.CONTINUE;
  }

  @Override
  public FileVisitResult postVisitDirectory(Path folder, IOException e) {
    if (e != null) {
      return visitFileFailed(folder, e);
    }
    boolean nothingFound = found.isEmpty() || !found.get(found.size() - 1).startsWith(folder);
    if (nothingFound && FormatPlugins.isNamedLikeTargetFolder(Location.of(folder))) {
      found.add(folder);
    }
    return FileVisitResult.CONTINUE;
  }

  private static boolean isSideFile(Path file) {
    return SideFile.isItsName(String.valueOf(file.getFileName()));
  }

  private static boolean isTargetFolder(Path folder) {
    try {
      return isRecognised(folder);
    } catch (IOException e) {
      // The search goes on into the folder, and lists what it cannot read there.
      return false;
    }
  }

  private static boolean mayBeTargetFile(Path file) {
    try {
      return isRecognised(file);
    } catch (IOException e) {
      return !(e instanceof NoSuchFileException);
    }
  }

  private static boolean isRecognised(Path path) throws IOException {
    try (OpenTarget target = OpenTarget.open(Location.of(path))) {
      return FormatPlugins.recognise(target).isPresent();
    }
  }
}
