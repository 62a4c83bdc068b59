package dev.chunkwatch.revalidator.verdict;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.avro.ArrayContent;
import dev.chunkwatch.avro.Inventory;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.revalidator.access.StableHash;
import dev.chunkwatch.schemas.FindingKind;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Counts what each array holds during a check, so that the monitor can see which lost values. */
public final class InventoryBuilder {
  private static final int MAX_ARRAYS_COUNTED = 10_000;

  /** The size limit for the arrays that hold values, and again for those that hold none. */
  private static final int MAX_BYTES = 12_000;

  private static final int MAX_BYTES_BESIDE_NAME = 36;

  /** Unless the format marks them as coordinates, these are as likely to be data. */
  private static final Pattern SINGLE_LETTER = Pattern.compile("(?s)(.*/)?.");

  private final Map<String, ArrayContent> arrays = new TreeMap<>();
  private boolean whole = true;

  public synchronized void coordinate(String array) {
    content(array).setCoordinate(true);
  }

  public synchronized void grid(String array, List<Long> counts) {
    ArrayContent content = content(array);
    content.setRank(counts.size());
    content.setDeclared(!counts.contains(0L));
  }

  /** The digest is null for a chunk that was not read. */
  public synchronized void stored(Chunk chunk, @Nullable Integer digest) {
    ArrayContent content = declare(chunk.array(), chunk.region());
    long elements = 1;
    long place = 0;
    for (Finding.Range range : chunk.region()) {
      elements *= range.stop() - range.start();
      place = StableHash.mix(place, range.start());
    }
    content.setStoredElements(content.getStoredElements() + elements);
    content.setStoredBytes(content.getStoredBytes() + chunk.length());
    Long sum = content.getDigest();
    content.setDigest(sum == null || digest == null ? null : sum + StableHash.mix(place, digest));
  }

  public synchronized void found(Finding finding) {
    String array = finding.array();
    List<Finding.Range> region = finding.region();
    if (finding.kind().equals(FindingKind.ABSENT_CHUNKS) && array != null && region != null) {
      declare(array, region);
    }
  }

  /** NetCDF-3 has room for every variable, so stored bytes do not show that one holds values. */
  public synchronized void markEmpty(String array) {
    ArrayContent content = content(array);
    content.setStoredElements(0);
    content.setStoredBytes(0);
    content.setDeclared(true);
  }

  public synchronized void fill(Verdict verdict, Path target) {
    // A NetCDF-4 variable stays without records until it is written, though its dimension has some.
    boolean sharesDimensions = verdict.getFormat().equals("netcdf4");
    List<ArrayContent> sorted = new ArrayList<>(arrays.values());
    sorted.sort(Comparator.comparingInt(ArrayContent::getRank).reversed());
    List<ArrayContent> kept = new ArrayList<>();
    int[] used = new int[2];
    for (ArrayContent content : sorted) {
      int group = content.getStoredBytes() > 0 ? 1 : 0;
      used[group] += content.getName().getBytes(UTF_8).length + MAX_BYTES_BESIDE_NAME;
      if (used[group] <= MAX_BYTES) {
        content.setDeclared(
            content.getDeclared() || (sharesDimensions && !content.getCoordinate()));
        content.setDigest(content.getCoordinate() ? content.getDigest() : null);
        kept.add(content);
      }
    }
    long fileBytes = Files.isDirectory(target) ? 0 : target.toFile().length();
    verdict.setInventory(new Inventory(fileBytes, kept, whole && kept.size() == sorted.size()));
  }

  private ArrayContent declare(String array, List<Finding.Range> region) {
    ArrayContent content = content(array);
    content.setRank(region.size());
    content.setDeclared(true);
    return content;
  }

  private ArrayContent content(String array) {
    ArrayContent content = arrays.get(array);
    if (content == null) {
      boolean coordinate =
          FingerprintBuilder.COORDINATE.matcher(array).matches()
              && !SINGLE_LETTER.matcher(array).matches();
      content = new ArrayContent(array, 0, 0L, 0L, false, coordinate, 0L);
      whole &= arrays.size() < MAX_ARRAYS_COUNTED;
      if (whole) {
        arrays.put(array, content);
      }
    }
    return content;
  }
}
