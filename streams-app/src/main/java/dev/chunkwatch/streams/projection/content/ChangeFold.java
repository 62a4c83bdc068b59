package dev.chunkwatch.streams.projection.content;

import static dev.chunkwatch.schemas.ShortVersions.ABSENT;
import static dev.chunkwatch.schemas.ShortVersions.UNKNOWN;

import dev.chunkwatch.avro.ChunkOpen;
import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.RangeWrite;
import dev.chunkwatch.streams.engine.EventTime;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Drops from consecutive rows of the {@link ChangeLog} the changes that later ones certainly
 * replaced. A check finds the same with what is left, whatever rows lie before and after.
 *
 * <p>Two changes of a chunk, of which the second directly follows the first, become one: from what
 * the first replaced to what the second produced. Where their order is in doubt, both stay.
 */
final class ChangeFold {
  private final List<Row> rows = new ArrayList<>();

  /** The last change of each chunk, {@link Range} and {@link Fill}. */
  private final Map<Object, Kept> last = new HashMap<>();

  /** By writer and folder: when, by {@link #count}, the writer last removed that folder. */
  private final Map<String, Map<String, Long>> removedFolders = new HashMap<>();

  private long count;
  private long keptBytes;

  private record Range(String writer, long offset, long length) {}

  /** A write of the fill value that removed nothing, and so has no place in a chunk's history. */
  private record Fill(String writer, String key) {}

  private record Kept(Row row, int index, long number) {
    Change change() {
      return Objects.requireNonNull(row.changes[index]);
    }
  }

  private static final class Row {
    final String writer;
    final String job;
    final @Nullable Change[] changes;
    final BitSet kept = new BitSet();

    Row(ChangeRun run) {
      writer = run.writer();
      job = run.job();
      changes = new Change[run.changes().size()];
    }
  }

  void add(ChangeRun run) {
    Row row = new Row(run);
    rows.add(row);
    for (int index = 0; index < row.changes.length; index++) {
      Change change = run.changes().get(index);
      if (!(change.body() instanceof ChunkOpen)) {
        row.changes[index] = absorbEarlier(new Kept(row, index, count++), change);
        row.kept.set(index);
        keptBytes += change.requestBytes();
      }
    }
  }

  /** About what the changes that are left take in requests. */
  long keptBytes() {
    return keptBytes;
  }

  /** What is left of each row that was added. */
  List<ChangeRun> result() {
    return rows.stream()
        .map(
            row ->
                new ChangeRun(
                    row.writer,
                    row.job,
                    row.kept.stream()
                        .mapToObj(index -> Objects.requireNonNull(row.changes[index]))
                        .toList()))
        .toList();
  }

  /** Drops the change that this one replaces, if any, and returns what stands for both. */
  private Change absorbEarlier(Kept place, Change change) {
    String writer = place.row.writer;
    String key = change.key();
    if (change.body() instanceof RangeWrite write) {
      drop(last.put(new Range(writer, write.getOffset(), write.getLength()), place));
    } else if (key == null || change.byCleaner()) {
      return change;
    } else if (change.removesFolder()) {
      removedFolders.computeIfAbsent(writer, unused -> new HashMap<>()).put(key, place.number);
    } else if (change.body() instanceof ChunkRemove
        && change.basedOn() == ABSENT
        && change.replaced() == ABSENT) {
      drop(last.put(new Fill(writer, key), place));
    } else {
      Kept earlier = last.put(key, place);
      if (earlier != null && isRemovedWithFolder(earlier, key)) {
        // One that replaced something stays, to tell that the write before it is gone too.
        drop(earlier.change().replaced() == ABSENT ? earlier : null);
      } else if (earlier != null && follows(change, writer, earlier)) {
        Change both = replacing(change, earlier.change().replaced());
        drop(earlier);
        return both;
      }
    }
    return change;
  }

  private boolean isRemovedWithFolder(Kept change, String key) {
    Map<String, Long> folders = removedFolders.get(change.row.writer);
    if (folders == null) {
      return false;
    }
    long removed = folders.getOrDefault("/", -1L);
    for (int end = key.indexOf('/'); end >= 0; end = key.indexOf('/', end + 1)) {
      removed = Math.max(removed, folders.getOrDefault(key.substring(0, end + 1), -1L));
    }
    return removed > change.number;
  }

  /**
   * Versions can come again, so between writers the times must agree with them. A chunk's first
   * write stays for its own writer, since it shows who filled the array.
   */
  private static boolean follows(Change later, String writer, Kept kept) {
    Change earlier = kept.change();
    boolean linked = later.replaced() == earlier.produced();
    if (writer.equals(kept.row.writer)) {
      return linked || later.replaced() == UNKNOWN || earlier.produced() == UNKNOWN;
    }
    EventTime before = earlier.time();
    EventTime after = later.time();
    return linked
        && later.replaced() != UNKNOWN
        && later.replaced() != ABSENT
        && earlier.replaced() != UNKNOWN
        && earlier.replaced() != ABSENT
        && before != null
        && after != null
        && before.surelyBefore(after);
  }

  private static Change replacing(Change change, long replaced) {
    Object body =
        change.body() instanceof ChunkWrite write
            ? new ChunkWrite(
                write.getKey(),
                write.getLength(),
                write.getDigest(),
                write.getInPlace(),
                UNKNOWN,
                replaced,
                write.getProduced(),
                null)
            : new ChunkRemove(((ChunkRemove) change.body()).getKey(), UNKNOWN, replaced);
    return new Change(body, change.time());
  }

  private void drop(@Nullable Kept kept) {
    if (kept != null) {
      keptBytes -= kept.change().requestBytes();
      kept.row.kept.clear(kept.index);
      kept.row.changes[kept.index] = null;
    }
  }
}
