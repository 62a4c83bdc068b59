package dev.chunkwatch.formats.remote;

import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The keys below a prefix, sorted, and kept small enough for a million of them. */
final class Listing {
  /**
   * @param key without the listing's prefix; ends in a slash for a folder
   * @param size {@link #UNKNOWN_SIZE} if the request for it failed
   */
  record Item(String key, long size, int tag, long modifiedMillis) {
    static final long UNKNOWN_SIZE = -1;

    RemoteObject in(ObjectStore store, String prefix) {
      return new RemoteObject(store, prefix + key, size, tag, modifiedMillis);
    }
  }

  private static final Comparator<Item> BY_KEY = Comparator.comparing(Item::key);

  private final List<Item> items;

  /** Takes the list over. */
  Listing(List<Item> items) {
    items.sort(BY_KEY);
    this.items = items;
  }

  /** A hash of an ETag, however it is quoted; 0 for none. */
  static int tag(String etag) {
    return (etag.startsWith("W/") ? etag.substring(2) : etag).replace("\"", "").hashCode();
  }

  boolean isEmpty() {
    return items.isEmpty();
  }

  /** The first item whose key is not before this one. */
  @Nullable Item ceiling(String key) {
    int found = Collections.binarySearch(items, new Item(key, 0, 0, 0), BY_KEY);
    int index = found < 0 ? -found - 1 : found;
    return index < items.size() ? items.get(index) : null;
  }

  @Nullable Item file(String key) {
    Item item = ceiling(key);
    return item != null && item.key().equals(key) ? item : null;
  }

  boolean hasFolder(String key) {
    Item item = ceiling(key + "/");
    return item != null && item.key().startsWith(key + "/");
  }

  /** Gives the names of the files and folders directly below a prefix, each once. */
  void names(String prefix, Consumer<String> names) {
    Item item = ceiling(prefix + '\0');
    while (item != null && item.key().startsWith(prefix)) {
      String key = item.key();
      int slash = key.indexOf('/', prefix.length());
      if (slash < 0) {
        names.accept(key.substring(prefix.length()));
        item = ceiling(key + '\0');
      } else {
        String folder = key.substring(0, slash);
        if (slash > prefix.length() && file(folder) == null) {
          names.accept(folder.substring(prefix.length()));
        }
        item = ceiling(folder + (char) ('/' + 1));
      }
    }
  }
}
