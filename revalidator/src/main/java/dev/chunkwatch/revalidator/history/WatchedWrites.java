package dev.chunkwatch.revalidator.history;

import dev.chunkwatch.avro.ArrayHistory;
import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.Creator;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.revalidator.digests.FileComparison;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Works out which parts of a target's arrays watched jobs wrote, whatever the values were. */
public final class WatchedWrites {
  /** Nothing is known of arrays beyond these limits. A chunk takes one bit. */
  private static final long MAX_CHUNKS = 1 << 27;

  private static final int MAX_ARRAYS = 10_000;

  /** The name under which the small records of all NetCDF-3 variables are read together. */
  private static final String RECORDS = "(records)";

  private static final Pattern CHUNK_NAME = Pattern.compile("(c[./])?[0-9][0-9./]*");

  private final ArrayHistory history;
  private final Map<String, ArrayWrites> arrays = new HashMap<>();
  private long chunks;

  public WatchedWrites(@Nullable ArrayHistory history) {
    this.history = history != null ? history : new ArrayHistory(null, Map.of(), Map.of());
  }

  public synchronized void grid(String array, List<Long> counts) {
    double product = counts.stream().mapToDouble(count -> count).reduce(1, (a, b) -> a * b);
    if (product >= 1 && product <= (double) (MAX_CHUNKS - chunks) && arrays.size() < MAX_ARRAYS) {
      chunks += (long) product;
      arrays.put(array, new ArrayWrites(counts));
    }
  }

  /** Takes a chunk of a file. HDF5 need not write the part of an edge chunk outside the shape. */
  public synchronized void stored(Chunk chunk, FileComparison file) {
    if (arrays.size() < MAX_ARRAYS
        && (chunk.position().isEmpty() || !arrays.containsKey(chunk.array()))) {
      arrays.put(chunk.array(), new ArrayWrites(List.of()));
    }
    ArrayWrites array = arrays.get(chunk.array());
    if (array == null) {
      return;
    }
    long written = file.writtenBytes(chunk);
    int index = array.indexOf(chunk.position());
    if (written > 0 && index >= 0) {
      array.add(index);
    }
    if (written == 0 || (chunk.position().isEmpty() && written < chunk.length())) {
      array.addHole();
    }
    Creator creator = creatorOf(chunk.array());
    if (creator != null
        && !array.isWrittenByCreator()
        && file.isWrittenBy(chunk, creator.getJob())) {
      array.markWrittenByCreator();
    }
  }

  /** Reads what was written to these arrays of a store. */
  synchronized void readStore(DigestPages pages, Set<String> names) throws IOException {
    for (String name : names) {
      ArrayWrites array = arrays.get(name);
      if (array != null && array.hasGrid()) {
        StoreReader reader = new StoreReader(name, array);
        pages.forEach(reader::countRemovals);
        pages.forEach(reader::add);
      }
    }
  }

  /**
   * NetCDF's own writes of the fill value look like the job's, unless capture has counted those.
   */
  synchronized boolean covers(String name, List<Finding.Range> box, boolean isNetcdf3) {
    ArrayWrites array = arrays.get(name);
    if (history.getUnfinished().containsKey(name)) {
      return false;
    }
    ArrayWrites records = isNetcdf3 ? arrays.get(RECORDS) : null;
    return (array != null && array.covers(box)) || (records != null && records.covers(List.of()));
  }

  /** The array's creator, if its job also wrote values to it. */
  synchronized @Nullable Creator creatorThatWrote(String name) {
    ArrayWrites array = arrays.get(name);
    Long values = history.getUnfinished().get(name);
    boolean wrote = values != null ? values > 0 : array != null && array.isWrittenByCreator();
    return wrote ? creatorOf(name) : null;
  }

  /** The NetCDF variables that their creator only declared. */
  List<String> onlyDeclared() {
    return history.getUnfinished().entrySet().stream()
        .filter(variable -> variable.getValue() == 0)
        .map(Map.Entry::getKey)
        .toList();
  }

  private @Nullable Creator creatorOf(String array) {
    return history.getLaterCreators().getOrDefault(array, history.getCreator());
  }

  /**
   * A library removes a chunk to write the fill value. What a writer did before it removed the
   * array's folder was done to an earlier array.
   */
  private final class StoreReader {
    private final String folder;
    private final ArrayWrites array;
    private final @Nullable Creator creator;

    /** By writer: how many of its removals of the array are yet to be read. */
    private final Map<String, Integer> removalsAhead = new HashMap<>();

    StoreReader(String name, ArrayWrites array) {
      this.folder = name.isEmpty() ? "" : name + "/";
      this.array = array;
      this.creator = creatorOf(name);
    }

    void countRemovals(DigestPage page) {
      page.getChanges().stream()
          .filter(this::removesArray)
          .forEach(removal -> removalsAhead.merge(page.getWriter(), 1, Integer::sum));
    }

    void add(DigestPage page) {
      for (Object change : page.getChanges()) {
        boolean counts = removalsAhead.getOrDefault(page.getWriter(), 0) == 0;
        if (removesArray(change)) {
          removalsAhead.merge(page.getWriter(), -1, Integer::sum);
        } else if (counts && change instanceof ChunkWrite write) {
          add(write.getKey(), page.getJob());
        } else if (counts && change instanceof ChunkRemove removal) {
          add(removal.getKey(), page.getJob());
        }
      }
    }

    private boolean removesArray(Object change) {
      return change instanceof ChunkRemove removal
          && removal.getKey().endsWith("/")
          && folder.startsWith(removal.getKey());
    }

    private void add(String key, String job) {
      String name = key.startsWith(folder) ? key.substring(folder.length()) : "";
      if (!CHUNK_NAME.matcher(name).matches()) {
        return;
      }
      List<Long> position = new ArrayList<>();
      for (String index : name.substring(name.startsWith("c") ? 2 : 0).split("[./]", -1)) {
        position.add(index.isEmpty() || index.length() > 18 ? -1 : Long.parseLong(index));
      }
      int index = array.indexOf(position);
      if (index >= 0) {
        array.add(index);
        if (creator != null && creator.getJob().equals(job)) {
          array.markWrittenByCreator();
        }
      }
    }
  }
}
