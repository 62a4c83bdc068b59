package dev.chunkwatch.formats.salvage.hdf5.claim;

import dev.chunkwatch.formats.salvage.Certainty;
import dev.chunkwatch.formats.salvage.hdf5.model.Claim;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.sort.SortedLines;
import java.io.Closeable;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Keeps any number of claims, and gives them back by dataset, then position, then age. */
public final class SortedClaims implements Closeable {
  private static final HexFormat HEX = HexFormat.of();
  private static final int DIGITS = 16;
  private static final long NO_DIGEST = Long.MIN_VALUE;
  private static final int FIELDS = 9;
  private static final List<Certainty> CERTAINTIES = List.of(Certainty.values());

  private final SortedLines lines = new SortedLines();
  private long count;
  private SortedLines.@Nullable Cursor cursor;
  private @Nullable String next;

  public void add(DatasetRecovery recovery, Claim claim) {
    recovery.claimed(claim);
    StringBuilder line = new StringBuilder(HEX.toHexDigits((long) recovery.id()));
    claim.position().forEach(index -> line.append(HEX.toHexDigits((long) index)));
    long digest = claim.crc32c().isPresent() ? claim.crc32c().getAsInt() : NO_DIGEST;
    LongStream.of(
            count++,
            claim.offset(),
            claim.size(),
            claim.mask(),
            digest,
            CERTAINTIES.indexOf(claim.certainty()),
            claim.checked() ? 1 : 0,
            claim.maybeOutdated() ? 1 : 0)
        .forEach(field -> line.append(HEX.toHexDigits(field)));
    lines.add(line.toString());
  }

  /** Ends the adding. Every dataset must then be drained, in the order of their ids. */
  public void drain(DatasetRecovery recovery, Consumer<Claim> visitor) throws IOException {
    if (cursor == null) {
      cursor = lines.sorted();
      next = cursor.next();
    }
    SortedLines.Cursor sorted = cursor;
    while (next != null && field(next, 0) == recovery.id()) {
      visitor.accept(parse(next));
      next = sorted.next();
    }
  }

  @Override
  public void close() throws IOException {
    lines.close();
  }

  private static Claim parse(String line) {
    int rank = line.length() / DIGITS - FIELDS;
    long digest = field(line, rank + 5);
    return new Claim(
        IntStream.rangeClosed(1, rank).mapToObj(i -> field(line, i)).toList(),
        field(line, rank + 2),
        field(line, rank + 3),
        (int) field(line, rank + 4),
        digest == NO_DIGEST ? OptionalInt.empty() : OptionalInt.of((int) digest),
        CERTAINTIES.get((int) field(line, rank + 6)),
        field(line, rank + 7) == 1,
        field(line, rank + 8) == 1);
  }

  private static long field(String line, int index) {
    return HexFormat.fromHexDigitsToLong(line, index * DIGITS, (index + 1) * DIGITS);
  }
}
