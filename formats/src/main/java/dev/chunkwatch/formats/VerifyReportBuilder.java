package dev.chunkwatch.formats;

import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.gaps.GapSearch;
import dev.chunkwatch.formats.workers.ChunkJob;
import dev.chunkwatch.schemas.FindingKind;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Collects the findings and counts of one check, and passes them on to the caller's listeners. */
final class VerifyReportBuilder {
  private static final int KEPT_PER_OUTCOME = 500;

  private final VerifyOptions options;
  private final @Nullable ChunkListener listener;
  private final Map<Outcome, List<Finding>> kept = new TreeMap<>(Comparator.reverseOrder());
  private final GapSearch gaps = new GapSearch();
  private long leftOut;
  private long arrays;
  private long chunks;
  private long bytesChecked;
  private long bytesVouched;
  private long bytesSkipped;
  private @Nullable RuntimeException callerFailure;

  VerifyReportBuilder(VerifyOptions options) {
    this.options = options;
    this.listener = options.listener();
  }

  void foundArray() {
    arrays++;
  }

  GapSearch gaps() {
    return gaps;
  }

  /** Comes when all chunks have been checked. */
  void addGaps() {
    gaps.report(
        options.allowGaps() ? Outcome.INTACT : Outcome.UNVERIFIED,
        (gap, touched) -> {
          notifyListener(map -> map.gap(Objects.requireNonNull(gap.array()), touched));
          add(gap);
        });
  }

  synchronized void add(Finding finding) {
    gaps.note(finding);
    List<Finding> alike = kept.computeIfAbsent(finding.outcome(), outcome -> new ArrayList<>());
    if (alike.size() < KEPT_PER_OUTCOME) {
      alike.add(finding);
    } else {
      leftOut++;
    }
    callCaller(() -> options.onFinding().accept(finding));
  }

  void addAbsent(Finding run) {
    Outcome outcome = options.requireAllChunks() ? Outcome.INCOMPLETE : run.outcome();
    add(new Finding(run.kind(), outcome, run.array(), run.chunk(), run.region(), run.detail()));
  }

  /** Adds a finding at a chunk's place, unless it has a place of its own. */
  void add(Chunk chunk, Finding finding) {
    Finding placed = finding;
    if (finding.array() == null) {
      placed = finding.inArray(chunk.array());
      placed = placed.covering(Objects.requireNonNullElse(finding.region(), chunk.region()));
      placed = isInGrid(chunk) ? placed.atChunk(chunk.position()) : placed;
    }
    if (placed.kind().equals(FindingKind.ABSENT_CHUNKS)) {
      addAbsent(placed);
    } else {
      add(placed);
    }
  }

  void checked(ChunkJob.Result result) {
    Chunk chunk = result.chunk();
    Consumer<Finding> findings = finding -> add(chunk, finding);
    result.findings().forEach(findings);
    chunks += isInGrid(chunk) ? 1 : 0;
    bytesChecked += result.bytesRead();
    bytesVouched += result.bytesVouched();
    notifyListener(
        chunkListener -> {
          if (result.digest().isEmpty()) {
            chunkListener.unread(chunk);
          } else if (chunkListener.stored(chunk, result.digest().getAsInt(), findings)) {
            bytesVouched += result.bytesRead() - result.bytesVouched();
          }
        });
  }

  void skipped(Chunk chunk) {
    // Lengths come from the target, and an absurd one must not wrap the sum around.
    bytesSkipped = (long) ((double) bytesSkipped + Math.max(1, chunk.length()));
    notifyListener(chunkListener -> chunkListener.unread(chunk));
  }

  long bytesSkipped() {
    return bytesSkipped;
  }

  void document(String key, byte[] content) {
    notifyListener(
        chunkListener -> {
          CRC32C digest = new CRC32C();
          digest.update(content);
          chunkListener.document(key, content.length, (int) digest.getValue(), this::add);
        });
  }

  /** Throws what the caller's own code threw, which a checker may have taken for its own fault. */
  void rethrowCallerFailure() {
    if (callerFailure != null) {
      throw callerFailure;
    }
  }

  void finishListener() {
    notifyListener(
        chunkListener -> {
          chunkListener.finished(this::add);
          bytesVouched =
              Math.max(bytesVouched, Math.min(bytesChecked, chunkListener.bytesVouchedAtEnd()));
        });
  }

  VerifyReport report(String path, Format format) {
    if (bytesSkipped > 0) {
      add(unreadData());
    }
    if (options.depth() instanceof Depth.DigestsOnly && bytesVouched < bytesChecked) {
      add(
          Finding.of(
              FindingKind.NOT_DECODED,
              Outcome.UNVERIFIED,
              (bytesChecked - bytesVouched)
                  + " bytes were neither decoded nor matched by a digest"));
    }
    List<Finding> findings = kept.values().stream().flatMap(List::stream).toList();
    Outcome outcome = findings.isEmpty() ? Outcome.INTACT : findings.get(0).outcome();
    return new VerifyReport(
        path,
        format,
        outcome,
        arrays,
        chunks,
        findings,
        leftOut,
        bytesChecked,
        bytesVouched,
        bytesSkipped > 0,
        Explanation.of(format, outcome, findings));
  }

  private Finding unreadData() {
    String unread = bytesSkipped + " stored bytes were not read";
    return options.depth() instanceof Depth.Quick
        ? Finding.of(
            FindingKind.STRUCTURE_ONLY,
            Outcome.UNVERIFIED,
            "structure alone was checked; " + unread)
        : Finding.of(
            FindingKind.SAMPLED,
            Outcome.UNVERIFIED,
            "structure and a sample of " + bytesChecked + " bytes were checked; " + unread);
  }

  void notifyListener(Consumer<ChunkListener> call) {
    ChunkListener chunkListener = listener;
    if (chunkListener != null) {
      callCaller(() -> call.accept(chunkListener));
    }
  }

  private void callCaller(Runnable call) {
    rethrowCallerFailure();
    try {
      call.run();
    } catch (RuntimeException e) {
      callerFailure = e;
      throw e;
    }
  }

  private static boolean isInGrid(Chunk chunk) {
    // The one chunk of a Zarr scalar has a key but no coordinates.
    return !chunk.position().isEmpty() || (chunk.key() != null && chunk.region().isEmpty());
  }
}
