package dev.chunkwatch.formats.salvage.hdf5.scan;

import dev.chunkwatch.formats.hdf5.dataset.Dataset;
import dev.chunkwatch.formats.hdf5.dataset.Layout;
import dev.chunkwatch.formats.salvage.WriteHistory;
import dev.chunkwatch.formats.salvage.hdf5.model.ObjectTree;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Paths for orphans, from the datasets that the history, a sibling or the user says are missing.
 */
final class ExpectedNames {
  private static final int MAX_DEPTH = 64;

  /** The bytes that {@code H5Tencode} puts before a datatype message. */
  private static final int TYPE_PREFIX = 2;

  /** A datatype's class, flags and size. */
  private static final int TYPE_START = 8;

  /** What stays the same as a dataset is written, and the end of its path. */
  private record Key(ByteBuffer type, List<Long> maxShape, List<Long> chunk, String tail) {}

  /** The topmost orphan above a dataset, and the path from there. */
  private record Ancestor(long address, String tail) {}

  private ExpectedNames() {}

  /** The path, with a leading slash, of each orphan that a missing dataset identifies. */
  static Map<Long, String> find(ObjectTree tree, Orphans orphans, SalvageHints hints, long base)
      throws IOException {
    List<WriteHistory.Dataset> expected = new ArrayList<>(hints.layouts().datasets());
    Map<Long, String> writers = new HashMap<>();
    if (hints.history().isPresent() && !orphans.addresses().isEmpty()) {
      expected.addAll(hints.history().get().datasets());
      writers = writers(hints.history().get(), orphans, base);
    }
    Map<Key, Set<String>> paths = new HashMap<>();
    for (WriteHistory.Dataset dataset : expected) {
      String path = absolute(dataset.path());
      ByteBuffer type = start(dataset.type(), TYPE_PREFIX);
      boolean missing = tree.find(path).isEmpty();
      for (int at = path.length(); missing && at > 0; at = path.lastIndexOf('/', at - 1)) {
        Key key = new Key(type, dataset.maxShape(), dataset.chunk(), path.substring(at));
        paths.computeIfAbsent(key, none -> new HashSet<>()).add(path);
      }
    }
    Map<Key, List<Orphans.FoundDataset>> found = new HashMap<>();
    for (long address : orphans.addresses()) {
      orphans
          .dataset(address)
          .ifPresent(d -> found.computeIfAbsent(key(orphans, d), k -> new ArrayList<>()).add(d));
    }
    Map<Long, String> names = new TreeMap<>();
    for (Map.Entry<Key, List<Orphans.FoundDataset>> alike : found.entrySet()) {
      Set<String> fitting = paths.getOrDefault(alike.getKey(), Set.of());
      boolean unique = fitting.size() == 1 && alike.getValue().size() == 1;
      for (Orphans.FoundDataset dataset : alike.getValue()) {
        String path = unique ? fitting.iterator().next() : writers.get(dataset.firstData());
        if (path != null && fitting.contains(path)) {
          Ancestor top = ancestor(orphans, dataset.address());
          names.put(top.address(), path.substring(0, path.length() - top.tail().length()));
        }
      }
    }
    return names;
  }

  /** The dataset that last wrote where an orphan's data starts, by that address. */
  private static Map<Long, String> writers(WriteHistory history, Orphans orphans, long base)
      throws IOException {
    Set<Long> starts = new HashSet<>();
    orphans
        .addresses()
        .forEach(at -> orphans.dataset(at).ifPresent(d -> starts.add(d.firstData())));
    Map<Long, String> writers = new HashMap<>();
    history.forEachWrite(
        write -> {
          long address = write.offset() - base;
          if (starts.contains(address) && write.origin() instanceof WriteHistory.Placed chunk) {
            writers.put(address, absolute(chunk.dataset()));
          }
        });
    for (WriteHistory.Dataset dataset : history.datasets()) {
      history
          .allocatedOffset(dataset.path())
          .ifPresent(offset -> writers.put(offset - base, absolute(dataset.path())));
    }
    return writers;
  }

  private static Key key(Orphans orphans, Orphans.FoundDataset found) {
    Dataset dataset = found.dataset();
    return new Key(
        start(found.type(), 0),
        dataset.space().maxShape(),
        dataset.layout() instanceof Layout.Chunked layout ? layout.shape() : List.of(),
        ancestor(orphans, found.address()).tail());
  }

  private static Ancestor ancestor(Orphans orphans, long address) {
    Ancestor top = new Ancestor(address, "");
    for (int depth = 0; depth < MAX_DEPTH && orphans.parent(top.address()).isPresent(); depth++) {
      Orphans.Parent parent = orphans.parent(top.address()).orElseThrow();
      top = new Ancestor(parent.address(), "/" + parent.name() + top.tail());
    }
    return top;
  }

  private static ByteBuffer start(ByteBuffer type, int from) {
    ByteBuffer all = type.slice();
    return all.limit() < from + TYPE_START ? all : all.slice(from, TYPE_START);
  }

  private static String absolute(String path) {
    return path.startsWith("/") ? path : "/" + path;
  }
}
