package dev.chunkwatch.formats.salvage;

import dev.chunkwatch.formats.check.Format;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Collects a salvage report's notes, the means that were used, and the counts of unplaced data. */
public final class SalvageNotes {
  private static final int MAX_COUNT = 1000;

  private final Set<String> sentences = new LinkedHashSet<>();
  private final Set<SalvageReport.Means> means = EnumSet.noneOf(SalvageReport.Means.class);
  private final Map<String, List<String>> doubts = new LinkedHashMap<>();
  private @Nullable Instant commitTime;
  private SalvageReport.@Nullable Bytes accounted;
  private boolean mayHoldDamage;
  private long unplacedChunks;
  private long unplacedBytes;

  public void add(String sentence) {
    sentences.add(sentences.size() < MAX_COUNT ? sentence : "further notes are left out");
  }

  /** Notes why a dataset's chunks are inferred. Datasets with the same reason share a note. */
  public void doubt(String dataset, String why) {
    doubts.computeIfAbsent(why, none -> new ArrayList<>()).add(dataset);
  }

  /** Notes why data that is kept may include damage that is known. */
  public void mayHoldDamage(String why) {
    mayHoldDamage = true;
    add(why);
  }

  public void used(SalvageReport.Means used) {
    means.add(used);
  }

  public void rolledBackTo(Instant commit) {
    commitTime = commit;
  }

  public void unplaced(long chunks, long bytes) {
    unplacedChunks += chunks;
    unplacedBytes += bytes;
  }

  public void accounted(SalvageReport.Bytes bytes) {
    accounted = bytes;
    if (bytes.leftOut() > 0) {
      sentences.add(
          bytes.leftOut()
              + " bytes that are not zeros belong to nothing in the result; keep the original, since"
              + " they may be data");
    }
  }

  public SalvageReport report(
      String path,
      Format format,
      List<SalvageReport.Array> datasets,
      List<SalvageReport.Slice> rewrite,
      @Nullable String nothingBecause) {
    List<String> all = new ArrayList<>(sentences);
    doubts.forEach(
        (why, names) -> {
          String others = names.size() == 1 ? "" : " and " + (names.size() - 1) + " more";
          all.add("chunks of " + names.get(0) + others + " are in doubt: " + why);
        });
    return new SalvageReport(
        path,
        format,
        List.copyOf(means),
        commitTime,
        datasets,
        rewrite,
        unplacedChunks,
        unplacedBytes,
        accounted,
        List.copyOf(all),
        mayHoldDamage && nothingBecause == null,
        nothingBecause);
  }
}
