package dev.chunkwatch.formats;

import static dev.chunkwatch.formats.codec.Scratch.LARGEST_ARRAY;

import dev.chunkwatch.formats.check.ChunkCheck;
import dev.chunkwatch.formats.check.ChunkReader;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Source;
import dev.chunkwatch.formats.codec.Scratch;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Reads one chunk within the memory budget. It digests the bytes as they pass in order, so that a
 * digest seldom costs a second read.
 */
final class BudgetedReader implements ChunkReader {
  private final Source source;
  private final long start;
  private final long size;
  private final Budget budget;
  private final Budget.Turn turn;
  private final @Nullable CRC32C digest;
  private long digested;
  private long bytesRead;

  BudgetedReader(
      Source source, long start, long size, Budget budget, Budget.Turn turn, boolean digesting) {
    this.source = source;
    this.start = start;
    this.size = size;
    this.budget = budget;
    this.turn = turn;
    this.digest = digesting ? new CRC32C() : null;
  }

  @Override
  public long size() {
    return size;
  }

  long bytesRead() {
    return Math.min(bytesRead, size);
  }

  @Override
  public boolean decode(long offset, long length, ChunkCheck check) throws Defect, IOException {
    turn.share();
    long spare = budget.memoryBytes() - length;
    long working = check.workingBytes();
    if (length > LARGEST_ARRAY || working < 0 || working > spare) {
      throw tooLarge((double) length + working);
    }
    try {
      return decode(offset, (int) length, check, working);
    } catch (Defect e) {
      if (!e.finding().kind().equals(ChunkCheck.TOO_LARGE) || working == spare) {
        throw e;
      }
      return decode(offset, (int) length, check, spare);
    }
  }

  private boolean decode(long offset, int length, ChunkCheck check, long allowance)
      throws Defect, IOException {
    budget.reserve(length + allowance);
    try (Scratch scope = Scratch.open()) {
      ByteBuffer stored = ByteBuffer.wrap(Scratch.take(length), 0, length);
      read(offset, stored);
      return check.check(stored.flip(), allowance);
    } catch (OutOfMemoryError e) {
      throw Defect.unverified(ChunkCheck.TOO_LARGE, "the heap has no room to decode the chunk");
    } finally {
      budget.free(length + allowance);
    }
  }

  @Override
  public void skim(long offset, long length) throws IOException {
    try (Scratch scope = Scratch.open()) {
      byte[] piece = Scratch.take((int) Math.min(length, Source.PIECE));
      for (long done = 0; done < length; done += Source.PIECE) {
        turn.share();
        int count = (int) Math.min(length - done, Source.PIECE);
        read(offset + done, ByteBuffer.wrap(piece, 0, count));
      }
    }
  }

  /** Reads whatever has not passed in order, and gives the digest of the whole. */
  int finishDigest() throws IOException {
    if (digest == null) {
      throw new IllegalStateException("no digest was asked for");
    }
    skim(digested, size - digested);
    return (int) digest.getValue();
  }

  private void read(long offset, ByteBuffer into) throws IOException {
    int length = into.remaining();
    source.read(start + offset, into);
    bytesRead += length;
    if (digest != null && offset == digested) {
      digest.update(into.flip());
      digested += length;
    }
  }

  private Defect tooLarge(double needed) {
    return Defect.unverified(
        ChunkCheck.TOO_LARGE,
        "decoding the chunk needs "
            + (long) Math.ceil(needed / (1 << 20))
            + " MiB of memory and "
            + (Math.min(budget.memoryBytes(), LARGEST_ARRAY) >> 20)
            + " MiB may be used");
  }
}
