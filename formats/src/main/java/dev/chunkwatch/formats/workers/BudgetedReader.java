package dev.chunkwatch.formats.workers;

import static dev.chunkwatch.formats.codec.ScratchBuffers.MAX_ARRAY_LENGTH;

import dev.chunkwatch.formats.check.ChunkCheck;
import dev.chunkwatch.formats.check.ChunkReader;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.codec.ScratchBuffers;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.function.Consumer;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Reads one chunk within the memory budget. It computes the chunk's CRC32C from the reads that come
 * in order, so that it seldom needs a second read.
 */
final class BudgetedReader implements ChunkReader {
  private final ByteSource source;
  private final long start;
  private final long size;
  private final ResourceBudget budget;
  private final ResourceBudget.Turn turn;
  private final @Nullable CRC32C digest;
  private long digested;
  private long bytesRead;

  BudgetedReader(
      ByteSource source,
      long start,
      long size,
      ResourceBudget budget,
      ResourceBudget.Turn turn,
      boolean digesting) {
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
    turn.letOthersRun();
    long spare = budget.memoryBytes() - length;
    long working = check.workingBytes();
    if (length > MAX_ARRAY_LENGTH || working < 0 || working > spare) {
      throw tooLarge((double) length + working);
    }
    try {
      return decode(offset, (int) length, check, working);
    } catch (Defect e) {
      if (!e.finding().kind().equals(FindingKind.TOO_LARGE) || working == spare) {
        throw e;
      }
      return decode(offset, (int) length, check, spare);
    }
  }

  private boolean decode(long offset, int length, ChunkCheck check, long allowance)
      throws Defect, IOException {
    budget.reserve(length + allowance);
    try (ScratchBuffers scope = ScratchBuffers.open()) {
      ByteBuffer stored = ByteBuffer.wrap(ScratchBuffers.take(length), 0, length);
      read(offset, stored);
      return check.check(stored.flip(), allowance);
    } catch (OutOfMemoryError e) {
      throw Defect.unverified(FindingKind.TOO_LARGE, "the heap has no room to decode the chunk");
    } finally {
      budget.free(length + allowance);
    }
  }

  @Override
  public void skim(long offset, long length) throws IOException {
    try (ScratchBuffers scope = ScratchBuffers.open()) {
      byte[] piece = ScratchBuffers.take((int) Math.min(length, ByteSource.PIECE));
      for (long done = 0; done < length; done += ByteSource.PIECE) {
        turn.letOthersRun();
        int count = (int) Math.min(length - done, ByteSource.PIECE);
        read(offset + done, ByteBuffer.wrap(piece, 0, count));
      }
    }
  }

  @Override
  public void show(long offset, int length, Consumer<ByteBuffer> viewer) throws IOException {
    turn.letOthersRun();
    try (ScratchBuffers scope = ScratchBuffers.open()) {
      byte[] bytes = ScratchBuffers.take(length);
      read(offset, ByteBuffer.wrap(bytes, 0, length));
      viewer.accept(ByteBuffer.wrap(bytes, 0, length));
    }
  }

  /** Reads the bytes that the CRC32C does not cover yet, and returns that of the whole chunk. */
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
        FindingKind.TOO_LARGE,
        "decoding the chunk needs "
            + (long) Math.ceil(needed / (1 << 20))
            + " MiB of memory and "
            + (Math.min(budget.memoryBytes(), MAX_ARRAY_LENGTH) >> 20)
            + " MiB may be used");
  }
}
