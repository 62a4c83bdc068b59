package dev.chunkwatch.formats.storage;

import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.jspecify.annotations.Nullable;

/** A folder in a zip file. Of entries with one name the last counts, as in zarr-python. */
final class ZipFolder implements StorageEntry.Folder {
  private final ZipFile zip;
  private final NavigableSet<String> keys;
  private final String prefix;

  private ZipFolder(ZipFile zip, NavigableSet<String> keys, String prefix) {
    this.zip = zip;
    this.keys = keys;
    this.prefix = prefix;
  }

  static ZipFolder root(ZipFile zip) {
    NavigableSet<String> keys = new TreeSet<>();
    zip.stream().filter(entry -> !entry.isDirectory()).map(ZipEntry::getName).forEach(keys::add);
    // Some writers start every key with a slash.
    boolean slashed =
        !keys.isEmpty() && keys.first().startsWith("/") && keys.last().startsWith("/");
    return new ZipFolder(zip, keys, slashed ? "/" : "");
  }

  @Override
  public Object identity() {
    return prefix;
  }

  @Override
  public void list(Consumer<String> names) {
    String key = keys.higher(prefix);
    while (key != null && key.startsWith(prefix)) {
      int slash = key.indexOf('/', prefix.length());
      if (slash < 0) {
        names.accept(key.substring(prefix.length()));
        key = keys.higher(key);
      } else {
        names.accept(key.substring(prefix.length(), slash));
        key = keys.ceiling(key.substring(0, slash) + (char) ('/' + 1));
      }
    }
  }

  @Override
  public @Nullable StorageEntry child(String name) {
    String key = prefix + name;
    if (keys.contains(key)) {
      ZipEntry entry = zip.getEntry(key);
      return new StorageEntry.File(entry.getSize(), () -> new ZipEntrySource(zip, entry));
    }
    String next = keys.ceiling(key + "/");
    return next != null && next.startsWith(key + "/") ? new ZipFolder(zip, keys, key + "/") : null;
  }
}
