package dev.chunkwatch.revalidator.history;

import dev.chunkwatch.avro.Creator;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.revalidator.verdict.ChunkMapBuilder;
import dev.chunkwatch.revalidator.verdict.InventoryBuilder;
import dev.chunkwatch.revalidator.verdict.VerdictConverter;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.schemas.Verdicts;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Drops the gaps whose values a watched job wrote, and puts the others into the verdict. The check
 * itself allows gaps, so that its outcome is the one beside them.
 */
public final class GapReview {
  private static final int MAX_REVIEWED = 20_000;

  /** These keep a verdict's gaps and their creators under about 30 KB. */
  private static final int MAX_SHOWN = 40;

  private static final int MAX_CREATORS = 20;

  private final WatchedWrites writes;
  private final ShardHoles shardHoles = new ShardHoles();
  private final List<Gap> gaps = new ArrayList<>();
  private List<Finding.Range> nextBox = List.of();
  private long found;

  private record Gap(String array, List<Finding.Range> box, Finding finding) {
    boolean isWholeArray() {
      return finding.detail().startsWith(Finding.HOLDS_NOTHING);
    }
  }

  public GapReview(WatchedWrites writes) {
    this.writes = writes;
  }

  /** The chunks of the gap that is found next. */
  public synchronized void locate(List<Finding.Range> box) {
    nextBox = box;
  }

  public synchronized void found(Finding finding) {
    String array = finding.array();
    if (finding.kind().equals(FindingKind.GAP) && array != null && found++ < MAX_REVIEWED) {
      gaps.add(new Gap(array, nextBox, finding));
    }
    shardHoles.found(finding);
  }

  /**
   * Completes a verdict, and the maps and inventory that it is yet to get.
   *
   * @param storePages a store's digests; null for a file, or if they were not compared
   */
  public synchronized void fill(
      Verdict verdict,
      @Nullable DigestPages storePages,
      ChunkMapBuilder maps,
      InventoryBuilder inventory) {
    if (gaps.isEmpty()) {
      return;
    }
    boolean isNetcdf3 = verdict.getFormat().equals("netcdf3");
    boolean hasHistory = storePages == null || readStore(storePages);
    // After an edit outside any run, the values may not be those that were written.
    if (hasHistory && verdict.getEdited() == null) {
      gaps.removeIf(
          gap ->
              writes.covers(gap.array(), gap.box(), isNetcdf3) && !shardHoles.touch(gap.finding()));
    }
    replaceFindings(verdict);
    if (gaps.isEmpty()) {
      return;
    }
    gaps.forEach(gap -> maps.gap(gap.array(), gap.box()));
    if (isNetcdf3) {
      gaps.stream().filter(Gap::isWholeArray).map(Gap::array).forEach(inventory::markEmpty);
      writes.onlyDeclared().forEach(inventory::markEmpty);
    }
    verdict.setGapCreators(hasHistory ? creators() : Map.of());
    verdict.setOutcomeBesideGaps(verdict.getOutcome());
    if (verdict.getOutcome() == Outcome.INTACT) {
      verdict.setOutcome(Outcome.UNVERIFIED);
      verdict.setExplanation(explanation());
    }
  }

  private boolean readStore(DigestPages pages) {
    try {
      writes.readStore(pages, gaps.stream().map(Gap::array).collect(Collectors.toSet()));
      return true;
    } catch (IOException e) {
      return false;
    }
  }

  private void replaceFindings(Verdict verdict) {
    var findings = new ArrayList<>(verdict.getFindings());
    findings.removeIf(finding -> FindingKind.GAP.is(finding.getKind()));
    long leftOutBefore = found - (verdict.getFindings().size() - findings.size());
    for (Gap gap : gaps.subList(0, Math.min(gaps.size(), MAX_SHOWN))) {
      var finding = VerdictConverter.toRecord(gap.finding());
      finding.setOutcome(Outcome.UNVERIFIED);
      findings.add(finding);
    }
    Verdicts.setFindings(verdict, findings);
    verdict.setFindingsOmitted(
        verdict.getFindingsOmitted() - leftOutBefore + Math.max(0, gaps.size() - MAX_SHOWN));
  }

  private Map<String, Creator> creators() {
    Map<String, Creator> creators = new TreeMap<>();
    for (Gap gap : gaps) {
      Creator creator = gap.isWholeArray() ? null : writes.creatorThatWrote(gap.array());
      if (creator != null && creators.size() < MAX_CREATORS) {
        creators.put(VerdictConverter.shorten(gap.array()), creator);
      }
    }
    return creators;
  }

  private String explanation() {
    Gap first = gaps.stream().filter(gap -> !gap.isWholeArray()).findFirst().orElse(gaps.get(0));
    String detail = first.finding().detail();
    boolean named = first.array().isEmpty() || detail.startsWith(first.array() + ",");
    String where = named ? detail : "in " + first.array() + ", " + detail;
    String count = Units.count(gaps.size(), "gap");
    return VerdictConverter.shorten("It reads, but has %s: %s.".formatted(count, where));
  }
}
