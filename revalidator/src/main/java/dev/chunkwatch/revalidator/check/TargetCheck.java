package dev.chunkwatch.revalidator.check;

import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.formats.ChunkListener;
import dev.chunkwatch.formats.Depth;
import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.ReadFailures;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.revalidator.access.StableHash;
import dev.chunkwatch.revalidator.access.TargetReader;
import dev.chunkwatch.revalidator.access.TargetSnapshot;
import dev.chunkwatch.revalidator.digests.DifferenceClassifier;
import dev.chunkwatch.revalidator.digests.DigestComparison;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.revalidator.digests.FileComparison;
import dev.chunkwatch.revalidator.digests.StoreComparison;
import dev.chunkwatch.revalidator.digests.WrittenRanges;
import dev.chunkwatch.revalidator.history.CodecReview;
import dev.chunkwatch.revalidator.history.GapReview;
import dev.chunkwatch.revalidator.history.WatchedWrites;
import dev.chunkwatch.revalidator.verdict.ChunkFaultCollector;
import dev.chunkwatch.revalidator.verdict.ChunkMapBuilder;
import dev.chunkwatch.revalidator.verdict.ChunkNameList;
import dev.chunkwatch.revalidator.verdict.FingerprintBuilder;
import dev.chunkwatch.revalidator.verdict.InventoryBuilder;
import dev.chunkwatch.revalidator.verdict.VerdictConverter;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads one target once, and feeds each chunk and finding to the digest comparison and to the
 * builders of the verdict.
 */
public final class TargetCheck implements ChunkListener, AutoCloseable {

  private static final long SAMPLE_BYTES = 256 << 20;

  private final TargetReader target;
  private final RevalidationRequest request;
  private final DifferenceClassifier classifier;
  private final ChunkFaultCollector faults = new ChunkFaultCollector();
  private final ChunkMapBuilder maps = new ChunkMapBuilder();
  private final InventoryBuilder inventory = new InventoryBuilder();
  private final FingerprintBuilder fingerprint = new FingerprintBuilder();
  private final ChunkNameList mismatched = new ChunkNameList();
  private final List<Finding> extraFindings = new ArrayList<>();
  private final WatchedWrites writes;
  private final GapReview gaps;
  private final CodecReview codecs = new CodecReview();
  private @Nullable DigestComparison comparison;
  private @Nullable DigestPages storePages;
  private @Nullable ByteSource file;
  private long matchedBytes;
  private long contentHash;
  private boolean allRead = true;
  private volatile boolean allCompared = true;
  private BooleanSupplier cancelled = () -> false;

  /** Thrown once the condition given to {@link #cancelWhen} holds. */
  static final class Cancelled extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  public TargetCheck(TargetReader target, TargetSnapshot snapshot, RevalidationRequest request) {
    this.target = target;
    this.request = request;
    this.classifier = new DifferenceClassifier(request.getProvenance(), request.getJob(), snapshot);
    this.writes = new WatchedWrites(request.getArrays());
    this.gaps = new GapReview(writes);
  }

  /** The memory needed to compare all of these digests. */
  static long bytesToCompare(Path target, long changes) {
    return Files.isDirectory(target)
        ? changes * StoreComparison.BYTES_PER_CHANGE + StoreComparison.BYTES_PER_SLICE
        : changes * WrittenRanges.BYTES_PER_SPAN;
  }

  /** Has the check compare the target with these digests, within so much memory. */
  public void compareWith(DigestPages pages, long memoryBytes) {
    try {
      pages.keepLast(request.getPages());
      if (pages.changes() == 0) {
        return;
      }
      if (request.getJob() != null
          && classifier.evidenceForFile() == DifferenceClassifier.Evidence.UNKNOWN
          && hasHardLinks(target.target())) {
        extraFindings.add(
            notCompared(Outcome.INTACT, "it may have been written through another hard link"));
      } else if (!Files.isDirectory(target.target())) {
        var written = new WrittenRanges(memoryBytes / WrittenRanges.BYTES_PER_SPAN);
        pages.forEach(written::add);
        file = target.open();
        comparison = new FileComparison(written, file, classifier, mismatched);
      } else if (bytesToCompare(target.target(), pages.changes()) <= memoryBytes) {
        comparison = new StoreComparison(pages, target, classifier, mismatched);
        storePages = pages;
      } else {
        extraFindings.add(
            notCompared(
                Outcome.INTACT, "the heap is too small for " + pages.changes() + " writes"));
      }
    } catch (IOException e) {
      extraFindings.add(notCompared(Outcome.UNVERIFIED, ReadFailures.reason(e)));
    }
  }

  private static boolean hasHardLinks(Path path) throws IOException {
    return Files.isRegularFile(path) && (Integer) Files.getAttribute(path, "unix:nlink") > 1;
  }

  /** The condition is tested after each chunk. */
  void cancelWhen(BooleanSupplier condition) {
    cancelled = condition;
  }

  public Verdict run() throws InterruptedException {
    Long wholeBelow = request.getWholeBelow();
    VerifyOptions options =
        target
            .options()
            .withDepth(
                wholeBelow == null
                    ? Depth.FULL
                    : new Depth.Sample(Math.min(SAMPLE_BYTES, wholeBelow), wholeBelow))
            .withAllowGaps(true)
            .withListener(this)
            .withOnFinding(this::found);
    VerifyReport report = target.verifier().verify(target.roots().locate(target.target()), options);
    Verdict verdict = VerdictConverter.toVerdict(request.getId(), report);
    faults.fill(verdict);
    verdict.setMismatched(mismatched.toRecord());
    verdict.setMatchedBytes(Math.min(matchedBytes, report.bytesChecked()));
    if (comparison != null) {
      classifier.fill(verdict, allCompared && !report.sampled());
    }
    codecs.fill(verdict);
    gaps.fill(verdict, storePages, maps, inventory);
    maps.fill(verdict);
    inventory.fill(verdict, target.target());
    if (allCompared && !report.sampled()) {
      verdict.setContent(StableHash.mix(contentHash, inodeOfFile()));
    }
    if (allRead && report.outcome() == Outcome.INTACT) {
      long otherBytes =
          Files.isDirectory(target.target())
              ? 0
              : target.target().toFile().length() - report.bytesChecked();
      verdict.setFingerprint(fingerprint.of(target, report.arrays(), otherBytes));
    }
    return verdict;
  }

  /** 0 for a store, and for a file that has gone during the check. */
  private long inodeOfFile() {
    try {
      Path path = target.target();
      return Files.isRegularFile(path) ? (Long) Files.getAttribute(path, "unix:ino") : 0;
    } catch (IOException e) {
      return 0;
    }
  }

  private void found(Finding finding) {
    if (finding.kind().equals(FindingKind.DIGESTS_NOT_COMPARED)
        || finding.kind().equals(FindingKind.UNREADABLE)) {
      allCompared = false;
    }
    classifier.found(finding);
    faults.found(finding);
    maps.found(finding);
    inventory.found(finding);
    fingerprint.found(finding);
    gaps.found(finding);
    codecs.found(finding);
  }

  @Override
  public void grid(String array, List<Long> counts) {
    maps.grid(array, counts);
    inventory.grid(array, counts);
    writes.grid(array, counts);
  }

  @Override
  public void gap(String array, List<Finding.Range> chunks) {
    gaps.locate(chunks);
  }

  @Override
  public void coordinate(String array) {
    inventory.coordinate(array);
  }

  @Override
  public void listed(String array) {
    maps.listed(array);
  }

  /** Returns false, so that the report counts only what the target's own checksums vouch for. */
  @Override
  public boolean stored(Chunk chunk, int crc32c, Consumer<Finding> findings) {
    if (cancelled.getAsBoolean()) {
      throw new Cancelled();
    }
    faults.passed(chunk);
    maps.read(chunk);
    inventory.stored(chunk, crc32c);
    fingerprint.stored(chunk, crc32c);
    contentHash +=
        StableHash.mix(
            StableHash.mix(StableHash.of(chunk.array()), chunk.position().hashCode()), crc32c);
    long matched = comparison == null ? 0 : comparison.stored(chunk, crc32c, findings);
    matchedBytes += matched;
    if (matched < chunk.length()) {
      codecs.unmatched(chunk);
    }
    if (comparison instanceof FileComparison ranges) {
      writes.stored(chunk, ranges);
    }
    return false;
  }

  @Override
  public void unread(Chunk chunk) {
    allRead = false;
    codecs.unmatched(chunk);
    maps.unread(chunk);
    inventory.stored(chunk, null);
    faults.passed(chunk);
    if (comparison != null) {
      comparison.unread(chunk);
    }
  }

  @Override
  public void document(String key, long length, int crc32c, Consumer<Finding> findings) {
    if (comparison != null) {
      comparison.document(key, length, crc32c);
    }
  }

  @Override
  public boolean wasFinishedAt(long length) {
    return Long.valueOf(length).equals(request.getClosedLength());
  }

  @Override
  public void finished(Consumer<Finding> findings) {
    extraFindings.forEach(findings);
    try {
      if (comparison != null) {
        matchedBytes += comparison.finish(allRead || request.getWholeBelow() == null, findings);
        classifier.finish(findings);
      }
    } catch (IOException e) {
      findings.accept(notCompared(Outcome.UNVERIFIED, ReadFailures.reason(e)));
    }
  }

  private static Finding notCompared(Outcome outcome, String why) {
    return Finding.of(
        FindingKind.DIGESTS_NOT_COMPARED,
        outcome,
        "the write-time digests were not compared: " + why);
  }

  @Override
  public void close() throws IOException {
    if (file != null) {
      file.close();
    }
  }
}
