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
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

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
  private final Map<Location, Opened> files = new LinkedHashMap<>(16, 0.75f, true);
  private final Map<Place, Group> groups = new LinkedHashMap<>(16, 0.75f, true);
  private final Map<Location, ByteSource> rawFiles = new HashMap<>();
  private int linksLeft;

  private record Opened(Location location, ByteSource source, Hdf5File file) {
    Place root() {
      return new Place(this, file.superblock().root());
    }
  }

  private record Place(Opened in, long address) {}

  private interface Opener<T> {
    T open(Location location) throws IOException, Defect;
  }

  private interface Reader<T> {
    T read(Hdf5File file, ObjectHeader header) throws Defect;
  }

  LinkedFiles(Hdf5CheckContext check) {
    inspection = check.inspection();
    home = new Opened(check.location(), check.file().source(), check.file().unobserved());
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
        location -> {
          ByteSource source = rawFiles.get(location);
          if (source == null) {
            source = inspection.open(location);
            rawFiles.put(location, source);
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
      // Damage in the other file makes this one incomplete, not damaged.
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

  private Opened open(Location location) throws IOException, Defect {
    Opened opened = files.get(location);
    if (opened != null) {
      return opened;
    }
    ByteSource source = inspection.open(location);
    try {
      opened = new Opened(location, source, Hdf5File.open(source));
      Superblock superblock = opened.file().superblock();
      if (!superblock.swmr() && !opened.file().reaches(superblock.recordedEnd())) {
        throw Defect.damaged(FindingKind.TRUNCATED, "the file is truncated");
      }
    } catch (IOException | Defect e) {
      close(source);
      throw e;
    }
    files.put(location, opened);
    dropOldest(files, MAX_OPEN_FILES).ifPresent(oldest -> close(oldest.source()));
    return opened;
  }

  /** Opens the first of the locations at which a name in the file {@code from} can be opened. */
  private static <T> T search(Opened from, String name, Opener<T> opener) throws Defect {
    List<Location> candidates;
    try {
      candidates = from.location().resolveReference(name);
    } catch (IOException e) {
      throw unreadable(name, e);
    }
    IOException failure = null;
    for (Location candidate : candidates) {
      try {
        return opener.open(candidate);
      } catch (IOException e) {
        failure = failure == null && !ReadFailures.isMissing(e) ? e : failure;
      }
    }
    throw failure == null ? missing("the file " + name + " is missing") : unreadable(name, failure);
  }

  private static Defect unreadable(String name, IOException e) {
    return new Defect(ReadFailures.finding(name, e));
  }

  private static <V> Optional<V> dropOldest(Map<?, V> recent, int max) {
    if (recent.size() <= max) {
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
