package dev.chunkwatch.streams.detector.overwritten;

import dev.chunkwatch.avro.ArrayContent;
import dev.chunkwatch.avro.Inventory;
import dev.chunkwatch.streams.projection.content.ArrayNames;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** What a target held before one run replaced it, and how what it holds now falls short of that. */
final class FormerContent {
  /** A file of metadata alone is smaller. */
  private static final long MIN_FILE_BYTES = 1024;

  /** Attributes and padding make healthy files differ by less. */
  private static final long MIN_LOST_BYTES = 256;

  /** The arrays that are known to have held values. */
  private final ArrayNames arrays = new ArrayNames();

  /** The size of the largest file that was discarded, and of the largest with unknown arrays. */
  private long bytes;

  private long unknownBytes;

  /** Whether the run had opened it to read it. */
  boolean wasSource;

  void addArray(String name) {
    arrays.add(name);
  }

  /** {@code inventory} is null for a file that has no verdict. */
  void addFile(long size, @Nullable Inventory inventory) {
    bytes = Math.max(bytes, size);
    if (inventory == null || !inventory.getWhole() || inventory.getFileBytes() != size) {
      unknownBytes = Math.max(unknownBytes, size);
      return;
    }
    inventory.getArrays().stream()
        .filter(array -> array.getStoredBytes() > 0)
        .forEach(array -> arrays.add(array.getName()));
  }

  /** Null for a store, whose size is not known. */
  @Nullable Long fileBytes() {
    return bytes == 0 ? null : bytes;
  }

  boolean heldValues() {
    return !arrays.toList().isEmpty() || unknownBytes > MIN_FILE_BYTES;
  }

  /** Whether an array's values are gone, or a tenth of a file. */
  boolean exceeds(Inventory now, Predicate<String> filled) {
    List<String> gone = new ArrayList<>(arrays.toList());
    now.getArrays().stream()
        .filter(array -> holdsValues(array, filled))
        .forEach(array -> gone.remove(array.getName()));
    return (now.getWhole() && !gone.isEmpty())
        || bytes - now.getFileBytes() > Math.max(MIN_LOST_BYTES, bytes / 10);
  }

  /**
   * The arrays that held values, are still declared, and were given none. A template has none such,
   * unless it was made from the old target and then {@code moved} over it, as finished work is.
   */
  List<String> emptied(Inventory now, Predicate<String> filled, boolean moved) {
    List<ArrayContent> data =
        now.getArrays().stream().filter(a -> a.getDeclared() && !a.getCoordinate()).toList();
    int rank = data.stream().mapToInt(ArrayContent::getRank).max().orElse(0);
    boolean template = data.stream().noneMatch(a -> a.getRank() == rank && holdsValues(a, filled));
    if (template && !(moved && wasSource)) {
      return List.of();
    }
    return now.getArrays().stream()
        .filter(array -> array.getDeclared() && !holdsValues(array, filled))
        .filter(array -> arrays.contains(array.getName()) || explainsShrinking(array, data, now))
        .map(ArrayContent::getName)
        .toList();
  }

  /**
   * Where only a file's size is known, it must have lost a good part of what a like array takes.
   */
  private boolean explainsShrinking(ArrayContent empty, List<ArrayContent> data, Inventory now) {
    if (empty.getCoordinate() || empty.getRank() == 0) {
      return false;
    }
    long like =
        data.stream()
            .filter(array -> array.getRank() == empty.getRank() && array.getStoredBytes() > 0)
            .mapToLong(ArrayContent::getStoredBytes)
            .min()
            .orElse(now.getFileBytes());
    return unknownBytes - now.getFileBytes() > Math.max(MIN_LOST_BYTES, like / 4);
  }

  private static boolean holdsValues(ArrayContent array, Predicate<String> filled) {
    return array.getStoredBytes() > 0 || filled.test(array.getName());
  }
}
