package dev.chunkwatch.revalidator.verdict;

import dev.chunkwatch.avro.CellRun;
import dev.chunkwatch.avro.CellState;
import dev.chunkwatch.avro.ChunkMap;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.schemas.FindingKind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Builds a map of each chunked array during a check. The verdict gets the worst and largest few.
 */
public final class ChunkMapBuilder {
  /** Arrays that come after these limits get no map. They take about 15 MB. */
  private static final int MAX_CELLS = 1 << 20;

  private static final int MAX_ARRAYS = 10_000;

  /** These keep a verdict's maps under 30 KB. */
  private static final int MAX_MAPS = 12;

  private static final int MAX_RUNS = 6144;
  private static final int MAX_NAME_LENGTH = 250;

  private final Map<String, ChunkMapCells> arrays = new LinkedHashMap<>();
  private long found;
  private long cellCount;

  /** Some bytes differ from what was written, and it is not known which array they belong to. */
  private boolean allUncertain;

  private record RankedMap(ChunkMap map, CellState worst, long chunks) {}

  public synchronized void grid(String array, List<Long> counts) {
    double product = counts.stream().mapToDouble(count -> count).reduce(1, (a, b) -> a * b);
    if (!(product >= 1)) {
      return;
    }
    found++;
    if (product < 0x1p62 && cellCount < MAX_CELLS && arrays.size() < MAX_ARRAYS) {
      ChunkMapCells cells = new ChunkMapCells(counts, counts.stream().reduce(1L, (a, b) -> a * b));
      cellCount += cells.size();
      if (arrays.put(array, cells) != null) {
        // Two arrays under one name, as in a damaged file: their chunks cannot be told apart.
        cells.markUncertain();
      }
    }
  }

  public synchronized void listed(String array) {
    ChunkMapCells cells = arrays.get(array);
    if (cells != null) {
      cells.listed();
    }
  }

  public synchronized void read(Chunk chunk) {
    ChunkMapCells cells = arrays.get(chunk.array());
    if (cells != null) {
      cells.read(chunk.position());
    }
  }

  public synchronized void unread(Chunk chunk) {
    ChunkMapCells cells = arrays.get(chunk.array());
    if (cells != null) {
      cells.mark(chunk.position(), CellState.UNCHECKED);
    }
  }

  public synchronized void found(Finding finding) {
    boolean mismatch = finding.kind().equals(FindingKind.CONTENT_MISMATCH);
    ChunkMapCells cells = arrays.get(finding.array());
    List<Long> position = finding.chunk();
    if (finding.array() == null && mismatch) {
      allUncertain = true;
    } else if (cells != null && position != null) {
      cells.mark(position, stateFor(finding));
    } else if (cells != null && (mismatch || isAboutAllChunks(finding))) {
      cells.markUncertain();
    }
  }

  /** Marks a box of the chunk grid. */
  public synchronized void gap(String array, List<Finding.Range> box) {
    ChunkMapCells cells = arrays.get(array);
    if (cells != null) {
      cells.markGap(box);
    }
  }

  public synchronized void fill(Verdict verdict) {
    List<RankedMap> ranked = new ArrayList<>();
    arrays.forEach(
        (array, cells) -> {
          if (allUncertain) {
            cells.markUncertain();
          }
          ChunkMap map = cells.toRecord(VerdictConverter.shorten(array, MAX_NAME_LENGTH));
          CellState worst =
              map.getRuns().stream()
                  .map(CellRun::getState)
                  .reduce(CellState.GOOD, ChunkMapCells::worse);
          ranked.add(new RankedMap(map, worst, cells.chunks()));
        });
    ranked.sort(
        Comparator.comparing(RankedMap::worst).thenComparingLong(RankedMap::chunks).reversed());
    List<ChunkMap> maps = new ArrayList<>();
    int runs = 0;
    for (RankedMap next : ranked) {
      runs += next.map().getRuns().size();
      if (maps.size() == MAX_MAPS || runs > MAX_RUNS) {
        break;
      }
      maps.add(next.map());
    }
    verdict.setMaps(maps);
    verdict.setMapsOmitted(found - maps.size());
  }

  /** Such as an unknown codec: the chunks are read, but not checked. */
  private static boolean isAboutAllChunks(Finding finding) {
    return finding.outcome() == Outcome.UNVERIFIED && finding.region() == null;
  }

  private static CellState stateFor(Finding finding) {
    if (finding.kind().equals(FindingKind.ABSENT_CHUNKS)) {
      return CellState.ABSENT;
    }
    return switch (finding.outcome()) {
      case INTACT -> CellState.GOOD;
      case UNVERIFIED, INCOMPLETE -> CellState.UNCHECKED;
      case DAMAGED -> CellState.DAMAGED;
    };
  }
}
