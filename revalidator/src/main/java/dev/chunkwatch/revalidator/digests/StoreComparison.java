package dev.chunkwatch.revalidator.digests;

import dev.chunkwatch.avro.ChunkRemove;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.ReadFailures;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.journal.FileVersions;
import dev.chunkwatch.revalidator.access.StableHash;
import dev.chunkwatch.revalidator.access.TargetReader;
import dev.chunkwatch.revalidator.digests.DifferenceClassifier.Evidence;
import dev.chunkwatch.revalidator.digests.DifferenceClassifier.Place;
import dev.chunkwatch.revalidator.digests.StoreKeyHistory.Author;
import dev.chunkwatch.revalidator.digests.StoreKeyHistory.Change;
import dev.chunkwatch.revalidator.verdict.ChunkNameList;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Compares a store with the files that were written to it. While the verifier reads, it only notes
 * each written key's digest, under a hash of the key. One pass through the pages then settles the
 * keys that were written once and match. Further passes take the others, as many at a time as fit
 * in memory.
 */
public final class StoreComparison implements DigestComparison {
  public static final int BYTES_PER_CHANGE = 17;
  public static final long BYTES_PER_SLICE = 48 << 20;

  private static final int CHANGES_PER_SLICE = 150_000;
  private static final long GONE = -1;
  private static final Pattern ESCAPING = Pattern.compile("^/|(^|/)\\.\\.(/|$)|\\x00");

  /** What the verifier did with a key, until it is settled. */
  private enum Seen {
    NOT,
    UNREAD,
    DOCUMENT,
    CHUNK,
    SETTLED
  }

  private static final List<Seen> SEEN = List.of(Seen.values());

  private final DigestPages pages;
  private final DifferenceClassifier classifier;
  private final TargetReader store;
  private final ChunkNameList mismatched;
  private final long[] hashes;
  private final long[] contents;
  private final byte[] seen;
  private int keys;
  private @Nullable ZarrArrayGrid lastGrid;
  private @Nullable IOException unreadable;

  public StoreComparison(
      DigestPages pages,
      TargetReader store,
      DifferenceClassifier classifier,
      ChunkNameList mismatched)
      throws IOException {
    this.pages = pages;
    this.classifier = classifier;
    this.store = store;
    this.mismatched = mismatched;
    this.hashes = new long[Math.toIntExact(pages.changes())];
    pages.forEach(
        page -> {
          for (Object change : page.getChanges()) {
            if (change instanceof ChunkWrite write) {
              hashes[keys++] = StableHash.of(write.getKey());
            }
          }
        });
    Arrays.sort(hashes, 0, keys);
    this.contents = new long[keys];
    this.seen = new byte[keys];
  }

  @Override
  public long stored(Chunk chunk, int crc32c, Consumer<Finding> findings) {
    note(chunk.key(), Seen.CHUNK, content(chunk.length(), crc32c));
    return 0;
  }

  @Override
  public void unread(Chunk chunk) {
    note(chunk.key(), Seen.UNREAD, 0);
  }

  @Override
  public void document(String key, long length, int crc32c) {
    note(key, Seen.DOCUMENT, content(length, crc32c));
  }

  private void note(@Nullable String key, Seen how, long content) {
    int at = key == null ? -1 : indexOf(key);
    if (at >= 0) {
      seen[at] = (byte) SEEN.indexOf(how);
      contents[at] = content;
    }
  }

  /** A key that was written twice is there twice, but the search always ends at the same one. */
  private int indexOf(String key) {
    return Arrays.binarySearch(hashes, 0, keys, StableHash.of(key));
  }

  /** Whether the key's history still has to be compared. */
  private boolean isUnsettled(int at) {
    return at >= 0 && SEEN.get(seen[at]) != Seen.UNREAD && SEEN.get(seen[at]) != Seen.SETTLED;
  }

  private static long content(long length, int crc32c) {
    return (length << Integer.SIZE) | Integer.toUnsignedLong(crc32c);
  }

  @Override
  public long finish(boolean whole, Consumer<Finding> findings) throws IOException {
    FirstPass firstPass = new FirstPass();
    pages.forEach(firstPass::add);
    int slices = (int) ((firstPass.changesLeft + CHANGES_PER_SLICE - 1) / CHANGES_PER_SLICE);
    long matched = firstPass.matched;
    for (int number = 0; number < slices; number++) {
      Slice slice = new Slice(number, slices);
      pages.forEach(slice::add);
      for (var entry : slice.files.entrySet()) {
        String key = entry.getKey();
        if (entry.getValue().size() >= CHANGES_PER_SLICE) {
          String detail = key + " was rewritten too often to be compared with its digests";
          findings.accept(Finding.of(FindingKind.DIGESTS_NOT_COMPARED, Outcome.INTACT, detail));
        } else {
          matched += compare(key, slice.history(key, entry.getValue()), whole, findings);
        }
      }
    }
    if (unreadable != null) {
      findings.accept(ReadFailures.finding("a file that was written", unreadable));
    }
    return matched;
  }

  private long compare(
      String key, StoreKeyHistory history, boolean whole, Consumer<Finding> findings) {
    int at = indexOf(key);
    Seen how = SEEN.get(seen[at]);
    if (how == Seen.NOT && !history.mustExist() && !history.mustMatch()) {
      return 0;
    }
    long length = how == Seen.NOT ? -1 : matchingLength(history, contents[at]);
    if (length < 0 && !ESCAPING.matcher(key).find()) {
      length = reread(key, history, whole || how != Seen.NOT, findings);
    }
    return how == Seen.CHUNK ? Math.max(0, length) : 0;
  }

  /** Returns the file's length if it matches after all, or else -1. */
  private long reread(
      String key, StoreKeyHistory history, boolean read, Consumer<Finding> findings) {
    long size;
    long content;
    try (ByteSource file = store.open(key)) {
      if (!read || !history.mustMatch()) {
        return -1;
      }
      size = file.size();
      content = content(size, file.crc32c(0, size));
      if (matchingLength(history, content) == size) {
        return size;
      }
    } catch (NoSuchFileException e) {
      if (!history.mustExist()) {
        return -1;
      }
      size = content = GONE;
    } catch (IOException e) {
      unreadable = e;
      return -1;
    }
    classify(key, history, size, content).ifPresent(findings);
    return -1;
  }

  /** The finding for a key that differs from what was written, unless it was edited. */
  private Optional<Finding> classify(String key, StoreKeyHistory history, long size, long content) {
    if (lastGrid == null || !key.startsWith(lastGrid.folder())) {
      lastGrid = ZarrArrayGrid.around(store, key).orElse(null);
    }
    String fault = size == GONE ? " was written and is gone" : " differs from what was written";
    Finding finding = DigestComparison.mismatch(key + fault);
    finding = lastGrid == null ? finding : lastGrid.place(key, finding);
    boolean isData = finding.chunk() != null || SEEN.get(seen[indexOf(key)]) == Seen.CHUNK;
    Evidence evidence;
    if (!classifier.hasProvenance()) {
      evidence = Evidence.UNKNOWN;
    } else if (size == GONE) {
      evidence = evidenceOfAbsence(finding.region());
    } else {
      evidence =
          size == 0
              ? Evidence.LOST
              : history.evidenceOf(FileVersions.of(store.target().resolve(key)));
    }
    if (!classifier.isDamage(new Place(key, content, isData, history.job()), evidence)) {
      return Optional.empty();
    }
    mismatched.add(key);
    return Optional.of(finding);
  }

  /**
   * A chunk is lost if its array still has room for it, and was cut off if the array has shrunk.
   * With no region there is no such array, which may have been dropped on purpose.
   */
  private static Evidence evidenceOfAbsence(@Nullable List<Finding.Range> region) {
    if (region == null) {
      return Evidence.UNKNOWN;
    }
    return region.stream().anyMatch(range -> range.start() == range.stop())
        ? Evidence.MODIFIED
        : Evidence.LOST;
  }

  private static long matchingLength(StoreKeyHistory history, long content) {
    for (Change change : history.last()) {
      Integer digest = change.digest();
      if (digest != null && content(change.length(), digest) == content) {
        return change.length();
      }
    }
    return -1;
  }

  /** Settles the keys that hold their only write, which no removal can make a mismatch. */
  private final class FirstPass {
    long matched;

    /** An upper bound on the changes to unsettled keys. */
    long changesLeft;

    void add(DigestPage page) {
      for (Object change : page.getChanges()) {
        if (change instanceof ChunkWrite write) {
          check(write);
        } else if (change instanceof ChunkRemove removal
            && isUnsettled(indexOf(removal.getKey()))) {
          changesLeft++;
        }
      }
    }

    private void check(ChunkWrite write) {
      int at = indexOf(write.getKey());
      if (!isUnsettled(at)) {
        return;
      }
      Seen how = SEEN.get(seen[at]);
      Integer digest = write.getDigest();
      if (how != Seen.NOT
          && digest != null
          && contents[at] == content(write.getLength(), digest)
          && isWrittenOnce(at)) {
        matched += how == Seen.CHUNK ? write.getLength() : 0;
        seen[at] = (byte) SEEN.indexOf(Seen.SETTLED);
      } else {
        changesLeft++;
      }
    }

    private boolean isWrittenOnce(int at) {
      return (at == 0 || hashes[at - 1] != hashes[at])
          && (at == keys - 1 || hashes[at + 1] != hashes[at]);
    }
  }

  /** The changes to one share of the unsettled keys, and all removals of folders. */
  private final class Slice {
    final Map<String, List<Change>> files = new LinkedHashMap<>();
    private final Map<String, Map<String, Change>> folders = new HashMap<>();
    private final int number;
    private final int slices;
    private long sequence;

    Slice(int number, int slices) {
      this.number = number;
      this.slices = slices;
    }

    void add(DigestPage page) {
      Author author = new Author(page.getWriter(), page.getJob());
      for (Object change : page.getChanges()) {
        sequence++;
        if (change instanceof ChunkWrite write && isInSlice(write.getKey())) {
          add(write.getKey(), Change.of(sequence, author, write));
        } else if (change instanceof ChunkRemove removal) {
          String key = removal.getKey();
          if (key.endsWith("/")) {
            folders
                .computeIfAbsent(key, folder -> new HashMap<>(2))
                .put(author.writer(), Change.of(sequence, author, removal));
          } else if (isInSlice(key) && !StoreKeyHistory.removedNothing(removal)) {
            add(key, Change.of(sequence, author, removal));
          }
        }
      }
    }

    private void add(String key, Change change) {
      List<Change> changes = files.computeIfAbsent(key, unused -> new ArrayList<>(1));
      if (changes.size() < CHANGES_PER_SLICE) {
        changes.add(change);
      }
    }

    private boolean isInSlice(String key) {
      return Math.floorMod(StableHash.of(key), slices) == number && isUnsettled(indexOf(key));
    }

    StoreKeyHistory history(String key, List<Change> own) {
      if (!folders.isEmpty()) {
        own.addAll(folders.getOrDefault("/", Map.of()).values());
        for (int end = key.indexOf('/'); end >= 0; end = key.indexOf('/', end + 1)) {
          own.addAll(folders.getOrDefault(key.substring(0, end + 1), Map.of()).values());
        }
      }
      return new StoreKeyHistory(own);
    }
  }
}
