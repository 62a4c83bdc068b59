package dev.chunkwatch.formats.hdf5;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Inspection;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.ReadFailures;
import dev.chunkwatch.formats.hdf5.dataset.Dataset;
import dev.chunkwatch.formats.hdf5.group.Group;
import dev.chunkwatch.formats.hdf5.group.Link;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.ObjectHeader;
import dev.chunkwatch.formats.hdf5.structure.StoredName;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Follows paths within a file and into others. Another file is read only as far as the path goes:
 * it is a target of its own.
 */
final class LinkedFiles implements AutoCloseable {
  /** HDF5's own limit, which also ends loops. */
  private static final int MAX_LINKS = 16;

  private static final int MAX_OPEN_FILES = 64;
  private static final int MAX_OPEN_GROUPS = 256;

  private final Inspection inspection;
  private final Opened home;
  private final Map<Path, Opened> files = new LinkedHashMap<>(16, 0.75f, true);
  private final Map<Place, Group> groups = new LinkedHashMap<>(16, 0.75f, true);
  private final Map<Path, ByteSource> rawFiles = new HashMap<>();
  private int linksLeft;

  private record Opened(Path path, ByteSource source, Hdf5File file) {
    Place root() {
      return new Place(this, file.superblock().root());
    }
  }

  private record Place(Opened in, long address) {}

  private interface Opener<T> {
    T open(Path path) throws IOException, Defect;
  }

  private interface Reader<T> {
    T read(Hdf5File file, ObjectHeader header) throws Defect;
  }

  LinkedFiles(Hdf5CheckContext check) {
    inspection = check.inspection();
    home = new Opened(check.path(), check.file().source(), check.file().unobserved());
  }

  static Defect missing(String detail) {
    return new Defect(Finding.of(FindingKind.MISSING_SOURCE, Outcome.INCOMPLETE, detail));
  }

  /** Whether a soft link leads nowhere. Damage on the way is reported where the walk meets it. */
  boolean dangles(long group, StoredName path) {
    linksLeft = MAX_LINKS - 1;
    try {
      return resolve(new Place(home, group), path).isEmpty();
    } catch (Defect e) {
      return false;
    }
  }

  /** Requires an object in the named file, which "." makes this one. */
  void requireObject(String file, StoredName path) throws Defect {
    lookUp(file, path, (in, header) -> header);
  }

  Dataset requireDataset(String file, StoredName path) throws Defect {
    return lookUp(
        file,
        path,
        (in, header) -> {
          if (!header.isDataset()) {
            throw missing(path + " in " + file + " is not a dataset");
          }
          return Dataset.of(in, header);
        });
  }

  /** A file of raw data, which stays open until the inspection ends. */
  ByteSource openRaw(String name) throws Defect {
    return search(
        home,
        name,
        path -> {
          ByteSource source = rawFiles.get(path);
          if (source == null) {
            source = inspection.open(path);
            rawFiles.put(path, source);
          }
          return source;
        });
  }

  @Override
  public void close() {
    files.values().forEach(opened -> close(opened.source()));
  }

  private <T> T lookUp(String file, StoredName path, Reader<T> reader) throws Defect {
    linksLeft = MAX_LINKS - 1;
    try {
      Opened opened = file.equals(".") ? home : search(home, file, this::open);
      Place place =
          resolve(opened.root(), path).orElseThrow(() -> missing(file + " has no " + path));
      Hdf5File in = place.in().file();
      return reader.read(in, ObjectHeader.read(in, place.address()));
    } catch (Defect e) {
      // Damage there leaves this file sound, but without a part.
      throw e.finding().outcome() == Outcome.DAMAGED
          ? missing(path + " cannot be reached in " + file + ", where " + e.getMessage())
          : e;
    } catch (UncheckedIOException e) {
      throw unreadable(file, Objects.requireNonNull(e.getCause()));
    }
  }

  private Optional<Place> resolve(Place start, StoredName path) throws Defect {
    Optional<Place> at = Optional.of(path.bytes().startsWith("/") ? start.in().root() : start);
    for (String step : path.bytes().split("/", -1)) {
      if (at.isPresent() && !step.isEmpty() && !step.equals(".")) {
        at = step(at.get(), new StoredName(step));
      }
    }
    return at;
  }

  private Optional<Place> step(Place from, StoredName name) throws Defect {
    Optional<Group> group = group(from);
    Link link = group.isEmpty() ? null : group.get().find(name).orElse(null);
    if (link instanceof Link.Hard hard) {
      return Optional.of(new Place(from.in(), hard.address()));
    }
    if (link instanceof Link.Soft soft && linksLeft-- > 0) {
      return resolve(from, soft.path());
    }
    if (link instanceof Link.External external && linksLeft-- > 0) {
      return resolve(search(from.in(), external.file(), this::open).root(), external.path());
    }
    return Optional.empty();
  }

  private Optional<Group> group(Place place) throws Defect {
    Group group = groups.get(place);
    if (group == null) {
      ObjectHeader header = ObjectHeader.read(place.in().file(), place.address());
      if (!header.isGroup()) {
        return Optional.empty();
      }
      group = Group.open(place.in().file(), header, onlyIfOnTheWay -> {});
      groups.put(place, group);
      dropOldest(groups, MAX_OPEN_GROUPS);
    }
    return Optional.of(group);
  }

  private Opened open(Path path) throws IOException, Defect {
    Opened opened = files.get(path);
    if (opened != null) {
      return opened;
    }
    ByteSource source = inspection.open(path);
    try {
      opened = new Opened(path, source, Hdf5File.open(source));
      Superblock superblock = opened.file().superblock();
      if (!superblock.swmr() && !opened.file().reaches(superblock.recordedEnd())) {
        throw Defect.damaged(FindingKind.TRUNCATED, "the file is truncated");
      }
    } catch (IOException | Defect e) {
      close(source);
      throw e;
    }
    files.put(path, opened);
    dropOldest(files, MAX_OPEN_FILES).ifPresent(oldest -> close(oldest.source()));
    return opened;
  }

  /** Looks where HDF5 does: at an absolute name, beside the file, then in the working folder. */
  private static <T> T search(Opened from, String name, Opener<T> opener) throws Defect {
    Set<Path> candidates = new LinkedHashSet<>();
    try {
      Path given = Path.of(name);
      candidates.add(from.path().resolveSibling(given));
      Path relative = given.isAbsolute() ? given.getFileName() : given;
      if (relative != null) {
        candidates.add(from.path().resolveSibling(relative));
        candidates.add(realPath(from.path()).resolveSibling(relative));
        if (Files.isRegularFile(relative)) {
          candidates.add(relative.toAbsolutePath());
        }
      }
    } catch (InvalidPathException e) {
      throw Defect.unverified(FindingKind.UNREADABLE, name + " is not a file name in this locale");
    }
    IOException failure = null;
    for (Path candidate : candidates) {
      try {
        return opener.open(candidate);
      } catch (IOException e) {
        failure = failure == null && !(e instanceof NoSuchFileException) ? e : failure;
      }
    }
    throw failure == null ? missing("the file " + name + " is missing") : unreadable(name, failure);
  }

  private static Path realPath(Path path) {
    try {
      return path.toRealPath();
    } catch (IOException e) {
      return path;
    }
  }

  private static Defect unreadable(String name, IOException e) {
    return new Defect(ReadFailures.finding(name, e));
  }

  private static <V> Optional<V> dropOldest(Map<?, V> recent, int most) {
    if (recent.size() <= most) {
      return Optional.empty();
    }
    Iterator<V> values = recent.values().iterator();
    V oldest = values.next();
    values.remove();
    return Optional.of(oldest);
  }

  private static void close(ByteSource source) {
    try {
      source.close();
    } catch (IOException e) {
      // It was only read, so nothing is lost.
    }
  }
}
