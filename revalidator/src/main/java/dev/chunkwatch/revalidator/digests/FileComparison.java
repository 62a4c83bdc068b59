package dev.chunkwatch.revalidator.digests;

import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.ReadFailures;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.revalidator.digests.DifferenceClassifier.Evidence;
import dev.chunkwatch.revalidator.digests.DifferenceClassifier.Place;
import dev.chunkwatch.revalidator.digests.WrittenSpan.MatchRule;
import dev.chunkwatch.revalidator.verdict.ChunkNameList;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Compares one file with the ranges that were written to it. Where writes cover a chunk exactly,
 * their digests are compared with the one that the verifier computed. Only other ranges are read
 * here.
 */
public final class FileComparison implements DigestComparison {
  private final WrittenRanges written;
  private final ByteSource file;
  private final DifferenceClassifier classifier;
  private final ChunkNameList mismatched;
  private final List<WrittenSpan> spans;

  /** Element i is the furthest end among spans 0 to i, which makes overlaps a binary search. */
  private final long[] furthestEnd;

  private boolean holdsData;
  private @Nullable IOException unreadable;

  public FileComparison(
      WrittenRanges written,
      ByteSource file,
      DifferenceClassifier classifier,
      ChunkNameList mismatched) {
    this.written = written;
    this.file = file;
    this.classifier = classifier;
    this.mismatched = mismatched;
    this.spans = written.finish();
    this.furthestEnd = spans.stream().mapToLong(span -> span.end).toArray();
    for (int i = 1; i < furthestEnd.length; i++) {
      furthestEnd[i] = Math.max(furthestEnd[i], furthestEnd[i - 1]);
    }
  }

  @Override
  public long stored(Chunk chunk, int crc32c, Consumer<Finding> findings) {
    holdsData = true;
    if (chunk.key() != null) {
      return 0;
    }
    long start = chunk.offset();
    long end = start + chunk.length();
    List<WrittenSpan> touching = overlapping(start, end);
    if (matchExactly(touching, start, end, crc32c)) {
      for (WrittenSpan span : touching) {
        span.compared = true;
        span.matches = true;
      }
    }
    boolean differs = false;
    long matched = 0;
    long counted = start;
    for (WrittenSpan span : touching) {
      if (!span.compared && isDamaged(span, true)) {
        if (span.start >= start && span.end <= end) {
          differs = true;
        } else {
          report(span, finding -> findings.accept(finding.inArray(chunk.array())));
        }
      }
      if (span.matches && Math.min(span.end, end) > counted) {
        matched += Math.min(span.end, end) - Math.max(span.start, counted);
        counted = Math.min(span.end, end);
      }
    }
    if (differs) {
      mismatched.add(ChunkNameList.of(chunk));
      findings.accept(DigestComparison.mismatch("the stored bytes differ from what was written"));
    }
    return matched;
  }

  /** How many of a chunk's bytes watched writers wrote. */
  public long writtenBytes(Chunk chunk) {
    return chunk.key() != null
        ? 0
        : written.writtenBetween(chunk.offset(), chunk.offset() + chunk.length());
  }

  /** Whether a write of this job is still in the chunk. */
  public boolean isWrittenBy(Chunk chunk, String job) {
    return chunk.key() == null
        && overlapping(chunk.offset(), chunk.offset() + chunk.length()).stream()
            .anyMatch(span -> written.jobOf(span).equals(job));
  }

  @Override
  public void unread(Chunk chunk) {
    holdsData = true;
  }

  @Override
  public long finish(boolean whole, Consumer<Finding> findings) throws IOException {
    for (WrittenSpan span : spans) {
      boolean mustRead = span.rule == MatchRule.MUST_MATCH && (whole || span.end > file.size());
      if (mustRead && !span.compared && isDamaged(span, false)) {
        report(span, findings);
      }
    }
    if (written.comparedUpTo() < file.size()) {
      String detail =
          "the heap is too small to compare the digests past byte " + written.comparedUpTo();
      findings.accept(Finding.of(FindingKind.DIGESTS_NOT_COMPARED, Outcome.INTACT, detail));
    }
    if (unreadable != null) {
      findings.accept(ReadFailures.finding("a range that was written", unreadable));
    }
    return 0;
  }

  private List<WrittenSpan> overlapping(long start, long end) {
    int at = Arrays.binarySearch(furthestEnd, start + 1);
    int first = at < 0 ? -at - 1 : at;
    while (first > 0 && furthestEnd[first - 1] > start) {
      first--;
    }
    List<WrittenSpan> found = new ArrayList<>(1);
    for (int i = first; i < furthestEnd.length && spans.get(i).start < end; i++) {
      if (spans.get(i).end > start) {
        found.add(spans.get(i));
      }
    }
    return found;
  }

  private static boolean matchExactly(List<WrittenSpan> parts, long start, long end, int crc32c) {
    long at = start;
    int joined = 0;
    for (WrittenSpan part : parts) {
      if (part.start != at) {
        return false;
      }
      joined = Crc32cJoiner.join(joined, part.digest, part.length());
      at = part.end;
    }
    return at == end && joined == crc32c;
  }

  private boolean isDamaged(WrittenSpan span, boolean isData) {
    span.compared = true;
    try {
      long content = contentOf(span);
      if (content != span.digest && span.rule == MatchRule.MUST_MATCH) {
        content = contentOf(span);
      }
      span.matches = content == span.digest;
      return !span.matches
          && span.rule == MatchRule.MUST_MATCH
          && !mayHaveBeenCut(span)
          && classifier.isDamage(
              new Place(nameOf(span), content, isData, written.jobOf(span)), evidenceOf(span));
    } catch (IOException e) {
      unreadable = e;
      return false;
    }
  }

  /** The CRC32C of what is there now, unless the file ends before. */
  private long contentOf(WrittenSpan span) throws IOException {
    return span.end <= file.size()
        ? file.crc32c(span.start, span.length())
        : DifferenceClassifier.CUT;
  }

  /** A file that was emptied passes verification, but that is a loss and not an edit. */
  private Evidence evidenceOf(WrittenSpan span) throws IOException {
    return !holdsData && span.end > file.size() ? Evidence.LOST : classifier.evidenceForFile();
  }

  private static String nameOf(WrittenSpan span) {
    return "bytes " + span.start + "-" + span.end;
  }

  /** Whether another writer may have truncated the span later, leaving nothing or zeros there. */
  private boolean mayHaveBeenCut(WrittenSpan span) throws IOException {
    Long cut = written.cutBefore(span);
    if (cut == null) {
      return false;
    }
    long from = Math.max(cut, span.start);
    long length = Math.max(0, Math.min(span.end, file.size()) - from);
    boolean[] zeros = {true};
    file.readInPieces(
        from,
        length,
        piece -> {
          while (zeros[0] && piece.hasRemaining()) {
            zeros[0] = piece.get() == 0;
          }
        });
    return zeros[0];
  }

  private void report(WrittenSpan span, Consumer<Finding> findings) {
    String name = nameOf(span);
    mismatched.add(name);
    findings.accept(
        DigestComparison.mismatch(
            span.end > file.size()
                ? name + " were written, but the file ends at byte " + file.size()
                : name + " differ from what was written"));
  }
}
