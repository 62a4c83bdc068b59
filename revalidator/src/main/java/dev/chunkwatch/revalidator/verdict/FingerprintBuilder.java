package dev.chunkwatch.revalidator.verdict;

import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.revalidator.access.StableHash;
import dev.chunkwatch.revalidator.access.TargetReader;
import dev.chunkwatch.schemas.FindingKind;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.zip.DeflaterOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * Hashes the arrays' stored chunks, whatever their offsets and attributes, so that files with the
 * same data can be recognised.
 *
 * <p>Healthy jobs write many files that are trivially equal, such as templates, and those get no
 * fingerprint. The largest array that is not a coordinate decides: in a template it is unwritten or
 * holds the fill value, and either way a sample of its stored bytes deflates to almost nothing.
 */
public final class FingerprintBuilder {
  private static final long MIN_STORED_BYTES = 4096;
  private static final int MIN_DEFLATED_BYTES = 512;
  private static final int SLICE_BYTES = 1024;
  private static final int SLICES = 4;
  private static final int SAMPLED_CHUNKS = 32;
  private static final int SAMPLED_ARRAYS = 8;
  private static final int MAX_ARRAYS = 2000;

  /**
   * Chunks of variable-length data only point into HDF5's global heap, where a value takes at least
   * this much. Where there is room for that, equal chunks need not mean equal data.
   */
  private static final int HEAP_BYTES_PER_ELEMENT = 24;

  /** The names that CF, COARDS, WRF, NEMO and ROMS files give to axes and to their cells' edges. */
  static final Pattern COORDINATE =
      Pattern.compile(
          "(?is)(.*/)?((x|nav_|geo|grid_|[rc])?(lat|latitude|lon|long|longitude)(_.*)?|[xyz]|times?"
              + "|depth|p?lev(el)?s?|height|.*_(bnds|bounds|vertices)|vertices_.*)");

  private final Map<String, ArraySummary> arrays = new HashMap<>();
  private long hash;

  private static final class ArraySummary {
    final List<Chunk> sample = new ArrayList<>();
    final List<Integer> digests = new ArrayList<>();
    double elements;
    long storedBytes;
    int rank;
  }

  public void stored(Chunk chunk, int crc32c) {
    long place = StableHash.of(chunk.array());
    for (Finding.Range range : chunk.region()) {
      place = StableHash.mix(StableHash.mix(place, range.start()), range.stop());
    }
    hash += StableHash.mix(StableHash.mix(place, chunk.length()), crc32c);
    ArraySummary summary = grow(chunk.array(), chunk.region());
    if (summary != null) {
      summary.storedBytes += chunk.length();
      if (summary.sample.size() < SAMPLED_CHUNKS && !summary.digests.contains(crc32c)) {
        summary.sample.add(chunk);
        summary.digests.add(crc32c);
      }
    }
  }

  public void found(Finding finding) {
    String array = finding.array();
    List<Finding.Range> region = finding.region();
    if (finding.kind().equals(FindingKind.ABSENT_CHUNKS) && array != null && region != null) {
      grow(array, region);
    }
  }

  private @Nullable ArraySummary grow(String array, List<Finding.Range> region) {
    if (arrays.size() >= MAX_ARRAYS && !arrays.containsKey(array)) {
      return null;
    }
    ArraySummary summary = arrays.computeIfAbsent(array, name -> new ArraySummary());
    double elements = 1;
    for (Finding.Range range : region) {
      elements *= (double) (range.stop() - range.start());
    }
    summary.elements += elements;
    summary.rank = region.size();
    return summary;
  }

  /**
   * Null if the data is trivial.
   *
   * @param declared how many arrays the target has
   * @param otherBytes how much of a file lies outside its chunks
   */
  public @Nullable String of(TargetReader target, long declared, long otherBytes) {
    // If an array has no elements yet, the one-dimensional arrays are taken for its axes.
    int minRank = declared > arrays.size() && arrays.size() < MAX_ARRAYS ? 2 : 1;
    List<ArraySummary> data =
        arrays.entrySet().stream()
            .filter(array -> !COORDINATE.matcher(array.getKey()).matches())
            .sorted(Map.Entry.comparingByKey())
            .map(Map.Entry::getValue)
            .filter(summary -> summary.rank >= minRank)
            .toList();
    double largest = data.stream().mapToDouble(summary -> summary.elements).max().orElse(0);
    boolean substantial =
        data.stream()
            .filter(summary -> summary.elements == largest)
            .filter(summary -> summary.storedBytes >= MIN_STORED_BYTES)
            .filter(summary -> otherBytes < summary.elements * HEAP_BYTES_PER_ELEMENT)
            .limit(SAMPLED_ARRAYS)
            .anyMatch(summary -> isVaried(summary.sample, target));
    return substantial ? HexFormat.of().toHexDigits(hash) : null;
  }

  private static boolean isVaried(List<Chunk> sample, TargetReader target) {
    ByteArrayOutputStream deflated = new ByteArrayOutputStream();
    try (var deflating = new DeflaterOutputStream(deflated, true)) {
      for (Chunk chunk : sample) {
        deflating.write(slices(chunk, target));
        deflating.flush();
        if (deflated.size() >= MIN_DEFLATED_BYTES + 32 * sample.size()) {
          return true;
        }
      }
      return false;
    } catch (IOException e) {
      return false;
    }
  }

  /**
   * Samples the middle of a chunk, since Blosc and shards keep offset tables at the ends, which
   * always vary.
   */
  private static byte[] slices(Chunk chunk, TargetReader target) throws IOException {
    String key = chunk.key();
    ByteBuffer bytes = ByteBuffer.allocate((int) Math.min(chunk.length(), SLICES * SLICE_BYTES));
    try (ByteSource source = key == null ? target.open() : target.open(key)) {
      if (chunk.length() <= 2 * SLICES * SLICE_BYTES) {
        source.read(chunk.offset(), bytes);
      }
      for (int i = 1; bytes.position() < bytes.capacity(); i++) {
        source.read(chunk.offset() + chunk.length() / 7 * i, bytes.limit(i * SLICE_BYTES));
      }
    }
    return bytes.array();
  }
}
