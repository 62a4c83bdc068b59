package dev.chunkwatch.revalidator.verdict;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.avro.Range;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.FindingKind;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Converts between what the verifier reports and what the log holds. */
public final class VerdictConverter {
  /** With the four lists of names and the maps, a verdict stays under 200 KB. */
  private static final int MAX_FINDINGS_BYTES = 100_000;

  private static final int MAX_TEXT_LENGTH = 1000;

  private VerdictConverter() {}

  /** The answer to a request, with as many of the worst findings as fit. */
  public static Verdict toVerdict(String request, VerifyReport report) {
    List<dev.chunkwatch.avro.Finding> findings = new ArrayList<>();
    long room = MAX_FINDINGS_BYTES;
    for (Finding finding : report.findings()) {
      var converted = toRecord(finding);
      room -= maxBytes(converted);
      if (room < 0) {
        break;
      }
      findings.add(converted);
    }
    return blank(request, report.path(), report.outcome())
        .setFormat(word(report.format()))
        .setExplanation(shorten(report.explanation(), MAX_TEXT_LENGTH))
        .setArrays(report.arrays())
        .setChunks(report.chunks())
        .setFindings(findings)
        .setFindingsOmitted(report.findingsLeftOut() + report.findings().size() - findings.size())
        .setSampled(report.sampled())
        .setBytes(report.bytesChecked())
        .setChecksummedBytes(report.bytesVouched())
        .build();
  }

  /**
   * A verdict as {@code verify} would report it. The bytes that checksums and digests vouch for may
   * be the same bytes, so only the larger count is claimed.
   */
  public static VerifyReport toReport(Verdict verdict) {
    return new VerifyReport(
        verdict.getPath(),
        Format.named(verdict.getFormat()),
        Outcome.valueOf(verdict.getOutcome().name()),
        verdict.getArrays(),
        verdict.getChunks(),
        verdict.getFindings().stream().map(VerdictConverter::toFinding).toList(),
        verdict.getFindingsOmitted(),
        verdict.getBytes(),
        Math.max(verdict.getChecksummedBytes(), verdict.getMatchedBytes()),
        verdict.getSampled(),
        verdict.getExplanation());
  }

  /** The answer for a target that was not read at all. */
  public static Verdict unverified(String request, String path, FindingKind kind, String reason) {
    var finding = toRecord(Finding.of(kind, Outcome.UNVERIFIED, reason));
    return blank(request, path, Outcome.UNVERIFIED)
        .setExplanation("It was not checked: " + finding.getDetail() + ".")
        .setFindings(List.of(finding))
        .build();
  }

  /** Cuts a name or a sentence to the length that a verdict has room for. */
  public static String shorten(String text) {
    return shorten(text, MAX_TEXT_LENGTH);
  }

  static String shorten(String text, int maxLength) {
    return text.length() <= maxLength ? text : text.substring(0, maxLength - 3) + "...";
  }

  private static Verdict.Builder blank(String request, String path, Outcome outcome) {
    // Loading the codecs makes Avro trust the generated classes, which a builder requires.
    Objects.requireNonNull(AvroCodec.EVENTS);
    return Verdict.newBuilder()
        .setRequest(request)
        .setPath(path)
        .setFormat(word(Format.UNKNOWN))
        .setOutcome(dev.chunkwatch.avro.Outcome.valueOf(outcome.name()))
        .setCheckedAt(Instant.now());
  }

  private static String word(Format format) {
    return format.name().toLowerCase(Locale.ROOT);
  }

  public static dev.chunkwatch.avro.Finding toRecord(Finding finding) {
    String array = finding.array();
    List<Finding.Range> region = finding.region();
    return new dev.chunkwatch.avro.Finding(
        finding.kind().word(),
        dev.chunkwatch.avro.Outcome.valueOf(finding.outcome().name()),
        array == null ? null : shorten(array, MAX_TEXT_LENGTH),
        finding.chunk(),
        region == null
            ? null
            : region.stream().map(range -> new Range(range.start(), range.stop())).toList(),
        shorten(finding.detail(), MAX_TEXT_LENGTH));
  }

  private static Finding toFinding(dev.chunkwatch.avro.Finding finding) {
    List<Long> chunk = finding.getChunk();
    List<Range> region = finding.getRegion();
    return new Finding(
        new FindingKind(finding.getKind()),
        Outcome.valueOf(finding.getOutcome().name()),
        finding.getArray(),
        chunk == null ? null : List.copyOf(chunk),
        region == null
            ? null
            : region.stream().map(r -> new Finding.Range(r.getStart(), r.getStop())).toList(),
        finding.getDetail());
  }

  /** An encoded number takes at most 10 bytes. */
  private static long maxBytes(dev.chunkwatch.avro.Finding finding) {
    String text = finding.getKind() + finding.getArray() + finding.getDetail();
    return text.getBytes(UTF_8).length
        + 10L * (2 + size(finding.getChunk()) + 2L * size(finding.getRegion()));
  }

  private static int size(@Nullable List<?> list) {
    return list == null ? 0 : list.size();
  }
}
