package dev.chunkwatch.formats.salvage.hdf5.model;

import java.util.ArrayList;
import java.util.List;

/** How many of a dataset's chunks are kept, and which of them lie furthest along. */
public final class KeptData {
  private static final int MAX_FRONT = 4096;

  private final List<Claim> front = new ArrayList<>();
  private long frontRow = -1;
  private long count;

  public void add(Claim claim, int growthAxis) {
    count++;
    long row = claim.position().isEmpty() ? 0 : claim.position().get(growthAxis);
    if (row > frontRow) {
      frontRow = row;
      front.clear();
    }
    if (row == frontRow && front.size() < MAX_FRONT) {
      front.add(claim);
    }
  }

  public long count() {
    return count;
  }

  /** The last row of chunks. */
  public List<Claim> front() {
    return front;
  }
}
