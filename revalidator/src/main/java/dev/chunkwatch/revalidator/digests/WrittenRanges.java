package dev.chunkwatch.revalidator.digests;

import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.avro.Resize;
import dev.chunkwatch.revalidator.digests.WrittenSpan.MatchRule;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Works out what a file should hold. One writer's changes are in order, so each replaces what it
 * overlaps. Between writers the order is not known.
 */
public final class WrittenRanges {
  /** Heap for a span with its tree node and its slot in the result. */
  public static final int BYTES_PER_SPAN = 92;

  private static final int SEVERAL = -1;
  private static final Comparator<WrittenSpan> BY_START =
      Comparator.comparingLong(span -> span.start);

  private final long maxSpans;
  private final Map<String, Integer> writerNumbers = new HashMap<>();
  private final List<NavigableSet<WrittenSpan>> writers = new ArrayList<>();
  private final List<String> jobs = new ArrayList<>();

  /** Each length that the file was given, and by which writer. */
  private final NavigableMap<Long, Integer> cuts = new TreeMap<>();

  /** Where any writer wrote, with or without a digest: the starts and ends of separate runs. */
  private long[] runStarts = {};

  private long[] runEnds = {};

  private long spans;
  private long furthest;
  private long comparedUpTo = Long.MAX_VALUE;

  /** With more than {@code maxSpans} spans, those at the far end of the file are dropped. */
  public WrittenRanges(long maxSpans) {
    this.maxSpans = maxSpans;
  }

  public void add(DigestPage page) {
    int writer = writerNumbers.computeIfAbsent(page.getWriter(), id -> writers.size());
    if (writer == writers.size()) {
      writers.add(new TreeSet<>(BY_START));
      jobs.add(page.getJob());
    }
    for (Object change : page.getChanges()) {
      if (change instanceof RangeWrite write) {
        write(writer, write);
      } else if (change instanceof Resize resize) {
        erase(writers.get(writer), resize.getLength(), Long.MAX_VALUE);
        cuts.merge(resize.getLength(), writer, (old, same) -> old.equals(same) ? old : SEVERAL);
      }
      while (spans > maxSpans) {
        comparedUpTo = Math.min(comparedUpTo, furthest) / 4 * 3;
        writers.forEach(theirs -> erase(theirs, comparedUpTo, Long.MAX_VALUE));
      }
    }
  }

  private void write(int writer, RangeWrite write) {
    long start = write.getOffset();
    long end = start + write.getLength();
    if (start < 0 || end <= start || start >= comparedUpTo) {
      return;
    }
    Integer digest = write.getDigest();
    NavigableSet<WrittenSpan> own = writers.get(writer);
    erase(own, start, end);
    keep(
        own,
        digest == null || end > comparedUpTo
            ? WrittenSpan.unknown(start, Math.min(end, comparedUpTo))
            : new WrittenSpan(start, end, digest, writer, MatchRule.MUST_MATCH));
    furthest = Math.max(furthest, end);
  }

  /**
   * Removes a range. The rest of a cut span loses its digest, but still marks where this writer
   * wrote.
   */
  private void erase(NavigableSet<WrittenSpan> own, long start, long end) {
    WrittenSpan bound = WrittenSpan.unknown(end, end);
    for (WrittenSpan old = own.lower(bound);
        old != null && old.end > start;
        old = own.lower(bound)) {
      own.remove(old);
      spans--;
      if (old.end > end) {
        keep(own, WrittenSpan.unknown(end, old.end));
      }
      if (old.start < start) {
        keep(own, WrittenSpan.unknown(old.start, start));
      }
    }
  }

  private void keep(NavigableSet<WrittenSpan> own, WrittenSpan span) {
    own.add(span);
    spans++;
  }

  String jobOf(WrittenSpan span) {
    return jobs.get(span.writer);
  }

  /** Digests past this offset were dropped to save memory. {@code Long.MAX_VALUE} if none were. */
  long comparedUpTo() {
    return comparedUpTo;
  }

  /** The greatest length short of a span's end that another writer gave the file, or null. */
  @Nullable Long cutBefore(WrittenSpan span) {
    for (var cut : cuts.headMap(span.end, false).descendingMap().entrySet()) {
      if (cut.getValue() != span.writer) {
        return cut.getKey();
      }
    }
    return null;
  }

  /** The spans that have a digest, by their start. Nothing can be added after this. */
  List<WrittenSpan> finish() {
    List<WrittenSpan> all = new ArrayList<>((int) spans);
    writers.forEach(own -> own.forEach(all::add));
    writers.clear();
    all.sort(BY_START);
    WrittenSpan longest = WrittenSpan.unknown(0, 0);
    LongStream.Builder starts = LongStream.builder();
    LongStream.Builder ends = LongStream.builder();
    starts.add(0);
    for (WrittenSpan span : all) {
      if (span.start > longest.end) {
        ends.add(longest.end);
        starts.add(span.start);
      } else if (span.start < longest.end) {
        markOverlapped(span);
        markOverlapped(longest);
      }
      longest = span.end > longest.end ? span : longest;
    }
    runStarts = starts.build().toArray();
    runEnds = ends.add(longest.end).build().toArray();
    all.removeIf(span -> span.rule == MatchRule.NO_DIGEST);
    return all;
  }

  /** After {@link #finish}: how many of these bytes were written, or may have been. */
  long writtenBetween(long start, long end) {
    long known = Math.max(start, Math.min(end, comparedUpTo));
    long bytes = end - known;
    int at = Arrays.binarySearch(runEnds, start);
    for (int i = at < 0 ? -at - 1 : at; i < runEnds.length && runStarts[i] < known; i++) {
      bytes += Math.max(0, Math.min(runEnds[i], known) - Math.max(runStarts[i], start));
    }
    return bytes;
  }

  private static void markOverlapped(WrittenSpan span) {
    span.rule = span.rule == MatchRule.MUST_MATCH ? MatchRule.MAY_DIFFER : span.rule;
  }
}
