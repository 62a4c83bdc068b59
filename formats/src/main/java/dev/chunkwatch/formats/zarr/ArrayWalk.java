package dev.chunkwatch.formats.zarr;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.ReadFailures;
import dev.chunkwatch.formats.check.StoreInspection;
import dev.chunkwatch.formats.storage.StorageEntry;
import dev.chunkwatch.formats.zarr.metadata.KeyLevel;
import dev.chunkwatch.formats.zarr.metadata.ZarrGrid;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** Goes through the files of one array in the order of its grid. */
final class ArrayWalk {
  /** zarr-python's {@code KEY.HEX.partial} and tensorstore's {@code KEY.__lock}. */
  static final Pattern TEMPORARY =
      Pattern.compile("(.*?)(\\.[0-9a-f]{32}\\.partial|\\.partial|\\.__lock)");

  static final Pattern CHUNK_LIKE = Pattern.compile("(c\\.)?\\d+(\\.\\d+){0,63}");

  private final ZarrArray array;
  private final ZarrGrid grid;
  private final List<KeyLevel> levels;
  private final StoreInspection inspection;
  private final StrayFiles outside = new StrayFiles();
  private final StrayFiles misnamed = new StrayFiles();
  private final StrayFiles replacements = new StrayFiles();
  private final StrayFiles temporary = new StrayFiles();
  private final Set<Object> linked = new HashSet<>();
  private long nextIndex;
  private boolean anyAbsent;
  private boolean allListed = true;

  ArrayWalk(ZarrArray array, StoreInspection inspection) {
    this.array = array;
    this.grid = array.metadata().grid();
    this.levels = array.metadata().keyLevels();
    this.inspection = inspection;
  }

  void walk(StorageEntry.Folder folder) {
    walk(folder, array.path(), 0, 0);
    accountFor(grid.cells(), 0);
    if (allListed) {
      inspection.listedGrid(array.path());
    }
    report(
        outside,
        FindingKind.OUTSIDE_SHAPE,
        Outcome.INTACT,
        "beyond the array's shape, where no reader looks");
    report(
        misnamed,
        FindingKind.MISNAMED_CHUNK,
        Outcome.UNVERIFIED,
        "named like a chunk, but not by this array's key encoding");
    String left = "left by a write that did not finish";
    report(replacements, FindingKind.TEMPORARY_FILE, Outcome.INTACT, left);
    // If no chunk is absent, a later write has replaced the unfinished one.
    report(
        temporary,
        FindingKind.TEMPORARY_FILE,
        anyAbsent ? Outcome.INCOMPLETE : Outcome.INTACT,
        left);
  }

  /** {@code base} is the index of the first chunk under the folder. */
  private void walk(StorageEntry.Folder folder, String prefix, int depth, long base) {
    KeyLevel level = levels.get(depth);
    ChunkIndexSet present = new ChunkIndexSet();
    List<String> unfinished = new ArrayList<>();
    try {
      folder.list(name -> sort(name, prefix, level, present, unfinished));
    } catch (IOException e) {
      unreadable(prefix, base, grid.cells(level.from(), grid.rank()), e);
      return;
    }
    for (String name : unfinished) {
      String key = TEMPORARY.matcher(name).replaceFirst("$1");
      (present.contains(level.parse(key, grid)) ? replacements : temporary)
          .add(StorageEntry.key(prefix, name));
    }
    long stride = grid.cells(level.to(), grid.rank());
    if (stride > 0) {
      present.forEach(offset -> visit(folder, prefix, depth, base + offset * stride, stride));
    }
  }

  private void sort(
      String name, String prefix, KeyLevel level, ChunkIndexSet present, List<String> unfinished) {
    long index = level.parse(name, grid);
    if (index >= 0) {
      present.add(index);
    } else if (index == KeyLevel.OUTSIDE) {
      outside.add(StorageEntry.key(prefix, name));
    } else if (TEMPORARY.matcher(name).matches()) {
      unfinished.add(name);
    } else if (CHUNK_LIKE.matcher(name).matches() || name.equals("c")) {
      misnamed.add(StorageEntry.key(prefix, name));
    }
  }

  /** Visits the name that leads to {@code count} chunks from {@code index} on. */
  private void visit(StorageEntry.Folder parent, String prefix, int depth, long index, long count) {
    List<Long> position = grid.position(index);
    String name = levels.get(depth).name(position);
    String key = StorageEntry.key(prefix, name);
    boolean last = depth == levels.size() - 1;
    try {
      StorageEntry entry = parent.requireChild(name);
      if (last && entry instanceof StorageEntry.File file) {
        accountFor(index, 1);
        array.check(key, position, file, inspection);
      } else if (!last && entry instanceof StorageEntry.Folder folder) {
        if (folder.isLinked() && !linked.add(folder.identity())) {
          // Two links per level would double the walk with each dimension.
          throw new IOException("it is a second link to one folder of chunks");
        }
        walk(folder, key, depth + 1, index);
      } else {
        misnamed.add(key);
      }
    } catch (IOException e) {
      unreadable(key, index, count, e);
    }
  }

  private void unreadable(String key, long index, long count, IOException e) {
    accountFor(index, count);
    allListed = false;
    Finding finding = ReadFailures.finding(key.isEmpty() ? "the store's folder" : key, e);
    inspection.report(
        count == 1 ? array.place(grid.position(index), finding) : finding.inArray(array.path()));
  }

  /** Takes {@code count} chunks from {@code index} on as dealt with, and those before as absent. */
  private void accountFor(long index, long count) {
    if (nextIndex < index) {
      anyAbsent = true;
      for (ZarrGrid.Box box : grid.boxes(nextIndex, index)) {
        array.absent(box.region());
        String chunks =
            box.chunks() == 1
                ? "1 chunk is not stored and reads"
                : box.chunks() + " chunks are not stored and read";
        inspection.absent(
            Finding.of(FindingKind.ABSENT_CHUNKS, Outcome.INTACT, chunks + " as the fill value")
                .inArray(array.path())
                .atChunk(box.first())
                .covering(box.region()));
      }
    }
    nextIndex = index + count;
  }

  private void report(StrayFiles strays, FindingKind kind, Outcome outcome, String what) {
    if (strays.count > 0) {
      String names =
          strays.first + (strays.count == 1 ? " is " : " and " + (strays.count - 1) + " more are ");
      inspection.report(Finding.of(kind, outcome, names + what).inArray(array.path()));
    }
  }

  /** Counts files that are no chunks of the array, and keeps the first name. */
  private static final class StrayFiles {
    private long count;
    private String first = "";

    void add(String key) {
      first = count++ == 0 || key.compareTo(first) < 0 ? key : first;
    }
  }
}
