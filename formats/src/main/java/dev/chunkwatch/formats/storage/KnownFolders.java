package dev.chunkwatch.formats.storage;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Listings of local folders that were made before a check, with what each name is. The check asks
 * these in place of the file system, where each question can be a round trip to a server. Whoever
 * made them must see to it afterwards that nothing has changed.
 *
 * <p>One thread fills it, and then any may read it.
 */
public final class KnownFolders {
  /** Takes no listing. */
  public static final KnownFolders NONE = new KnownFolders(0);

  /** In place of a size. */
  public static final long FOLDER = -1;

  /** In place of a size: a link or anything else about which the file system must be asked. */
  public static final long UNKNOWN = -2;

  private static final int ENTRY_BYTES = 140;
  private static final int FOLDER_BYTES = 350;

  private final Map<Path, List<Entry>> listings = new HashMap<>();
  private long bytesLeft;

  /** A name in a folder, and the size of the regular file that has it. */
  public record Entry(Path name, long size) implements Comparable<Entry> {
    @Override
    public int compareTo(Entry other) {
      return name.compareTo(other.name);
    }
  }

  /** Folders beyond about so much heap stay unknown. */
  public KnownFolders(long maxBytes) {
    bytesLeft = maxBytes;
  }

  /** Whether there is room for a listing of this many names. */
  public boolean fits(int names) {
    return bytesOf(names) <= bytesLeft;
  }

  /** Takes all names of a folder, whose path has no links, if they fit. */
  public void add(Path folder, List<Entry> entries) {
    if (fits(entries.size())) {
      List<Entry> sorted = new ArrayList<>(entries);
      Collections.sort(sorted);
      listings.put(folder, sorted);
      bytesLeft -= bytesOf(sorted.size());
    }
  }

  /** Forgets a folder's listing, and returns it if there was one. */
  public @Nullable List<Entry> remove(Path folder) {
    List<Entry> entries = listings.get(folder);
    if (entries != null) {
      listings.remove(folder);
      bytesLeft += bytesOf(entries.size());
    }
    return entries;
  }

  /** Sorted by name; null if the folder is not known. */
  @Nullable List<Entry> listing(Path folder) {
    return listings.get(folder);
  }

  private static long bytesOf(int names) {
    return FOLDER_BYTES + (long) names * ENTRY_BYTES;
  }
}
