package dev.chunkwatch.formats.salvage.hdf5.claim;

import dev.chunkwatch.formats.hdf5.dataset.Layout;
import dev.chunkwatch.formats.hdf5.dataset.StoredChunk;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.salvage.hdf5.model.Sibling;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/**
 * Proposes the orders in which several datasets may have stored their chunks. An order gives, for
 * each chunk found, the number of its dataset.
 */
final class WriteOrders {
  private static final int MAX_CHUNKS_PER_ROW = 64;

  private final List<ChunkPlacer> datasets;
  private final int found;

  /** The owner of each of the sibling's chunks, by address. */
  private final List<Integer> inSibling = new ArrayList<>();

  private final List<Long> indexAddresses = new ArrayList<>();
  private boolean oneAfterAnother;
  private boolean evenInSibling = true;

  WriteOrders(List<ChunkPlacer> datasets, Optional<Sibling> sibling, int found) {
    this.datasets = datasets;
    this.found = found;
    sibling.ifPresent(this::read);
    if (datasets.stream().allMatch(dataset -> dataset.next() > 0)) {
      indexAddresses.clear();
      datasets.forEach(dataset -> indexAddresses.add(indexAddress(dataset.recovery())));
    }
  }

  List<int[]> proposals() {
    List<int[]> orders = new ArrayList<>();
    List<Integer> pattern = oneAfterAnother ? inSibling : withoutClosingFlush();
    // Datasets that are longer than the sibling's would change over at other places.
    if (!pattern.isEmpty() && !(oneAfterAnother && found > pattern.size())) {
      orders.add(asInSibling(pattern));
    }
    ChunkPlacer first = datasets.get(0);
    DatasetRecovery shape = first.recovery();
    boolean inStep =
        datasets.stream()
            .allMatch(
                dataset ->
                    dataset.next() == first.next()
                        && dataset.perRow() == first.perRow()
                        && dataset.recovery().chunk().equals(shape.chunk()));
    // One write may fill several chunks of a dataset, unless each chunk is one record.
    boolean turnsShown =
        pattern.size() >= 2 * first.perRow() * datasets.size()
            || shape.chunk().get(shape.growthAxis()) == 1;
    if (inStep
        && turnsShown
        && evenInSibling
        && indexAddresses.size() == datasets.size()
        && first.perRow() <= MAX_CHUNKS_PER_ROW) {
      for (long lead = 1; lead <= first.perRow(); lead++) {
        int[] shown = pattern.stream().mapToInt(Integer::intValue).toArray();
        if (Arrays.equals(shown, inTurn(lead, shown.length))) {
          orders.add(inTurn(lead, found));
        }
      }
    }
    return orders;
  }

  /**
   * A row of chunks from each in turn. A cache that is full lets only {@code lead} out at first.
   */
  private int[] inTurn(long lead, int length) {
    List<Integer> turns = byFirstWrite();
    long perRow = datasets.get(0).perRow();
    long firstRound = lead * turns.size();
    return LongStream.range(0, length)
        .map(i -> i < firstRound ? i / lead : (i - firstRound) / perRow % turns.size())
        .mapToInt(turn -> turns.get((int) turn))
        .toArray();
  }

  private int[] asInSibling(List<Integer> pattern) {
    long[] indexed = datasets.stream().mapToLong(ChunkPlacer::next).toArray();
    IntStream.Builder order = IntStream.builder();
    for (int owner : pattern) {
      if (indexed[owner]-- <= 0) {
        order.add(owner);
      }
    }
    return order.build().limit(found).toArray();
  }

  /**
   * HDF5 makes a dataset's index when it is first written to, even if the data stays in the cache.
   */
  private List<Integer> byFirstWrite() {
    return IntStream.range(0, datasets.size())
        .boxed()
        .sorted(Comparator.comparing(indexAddresses::get))
        .toList();
  }

  /** Closing a file empties one cache after another, which says nothing of the order of writes. */
  private List<Integer> withoutClosingFlush() {
    int end = inSibling.size();
    for (int runs = 0; runs < datasets.size() && end > 0; runs++) {
      int owner = inSibling.get(end - 1);
      while (end > 0 && inSibling.get(end - 1) == owner) {
        end--;
      }
    }
    return inSibling.subList(0, end);
  }

  private void read(Sibling sibling) {
    List<DatasetRecovery> theirs =
        datasets.stream().flatMap(d -> sibling.counterpart(d.recovery()).stream()).toList();
    List<List<StoredChunk>> chunks = theirs.stream().map(sibling::chunks).toList();
    if (theirs.size() < datasets.size() || chunks.stream().anyMatch(List::isEmpty)) {
      return;
    }
    Map<Long, Integer> owners = new TreeMap<>();
    for (int i = 0; i < theirs.size(); i++) {
      indexAddresses.add(indexAddress(theirs.get(i)));
      evenInSibling &= chunks.get(i).size() == chunks.get(0).size();
      for (StoredChunk chunk : chunks.get(i)) {
        owners.put(chunk.address(), i);
      }
    }
    inSibling.addAll(owners.values());
    List<Integer> turns = byFirstWrite();
    oneAfterAnother =
        IntStream.range(1, turns.size())
            .allMatch(
                i ->
                    chunks.get(turns.get(i - 1)).stream()
                        .allMatch(chunk -> chunk.address() < indexAddresses.get(turns.get(i))));
  }

  private static long indexAddress(DatasetRecovery dataset) {
    return ((Layout.Chunked) dataset.dataset().layout()).address();
  }
}
