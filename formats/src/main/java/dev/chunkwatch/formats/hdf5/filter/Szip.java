package dev.chunkwatch.formats.hdf5.filter;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.codec.ByteShuffle;
import dev.chunkwatch.formats.codec.DecodeErrors;
import dev.chunkwatch.formats.codec.Decoded;
import dev.chunkwatch.formats.codec.ScratchBuffers;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** HDF5's szip filter: the decoded size, then the adaptive Rice coding of CCSDS 121.0-B. */
final class Szip {
  private static final int MOST_SIGNIFICANT_FIRST = 16;
  private static final int PREDICTED = 32;
  private static final int REST_OF_SEGMENT = 5;
  private static final int SEGMENT_BLOCKS = 64;
  private static final int MAX_PAIR_CODE = 90;

  private final ByteBuffer in;
  private final int sampleBits;
  private final int blockSize;
  private final boolean predicted;

  /** One scan line, padded to whole blocks. With prediction it starts with a reference sample. */
  private final int[] line;

  private int filled;
  private long bitBuffer;
  private int bitsHeld;

  private Szip(ByteBuffer in, int sampleBits, int blockSize, int lineSize, boolean predicted) {
    this.in = in;
    this.sampleBits = sampleBits;
    this.blockSize = blockSize;
    this.predicted = predicted;
    this.line = new int[(lineSize + blockSize - 1) / blockSize * blockSize];
  }

  static Decoded decode(Filter filter, ByteBuffer stored, int limit) throws Defect {
    long options = filter.parameter(0);
    long blockSize = filter.parameter(1);
    long pixelBits = filter.parameter(2);
    long lineSize = filter.parameter(3);
    // Wide pixels are shuffled, and coded as bytes.
    boolean shuffled = pixelBits == 32 || pixelBits == 64;
    filter.require(blockSize >= 2 && blockSize <= 64 && blockSize % 2 == 0);
    filter.require(pixelBits >= 1 && (pixelBits < 32 || shuffled));
    filter.require(lineSize >= 1 && lineSize <= 4096 * blockSize);
    int sampleBits = shuffled ? 8 : (int) pixelBits;
    int width = sampleBits > 16 ? 4 : sampleBits > 8 ? 2 : 1;

    ByteBuffer in = stored.slice().order(ByteOrder.LITTLE_ENDIAN);
    DecodeErrors.require(in.remaining() >= 4, "szip", "it is shorter than its header");
    int size = DecodeErrors.claimedSize("szip", Integer.toUnsignedLong(in.getInt()), limit);
    ByteBuffer out = ByteBuffer.wrap(ScratchBuffers.take(size), 0, size);
    boolean bigEndian = (options & MOST_SIGNIFICANT_FIRST) != 0;
    Szip coder =
        new Szip(in, sampleBits, (int) blockSize, (int) lineSize, (options & PREDICTED) != 0);
    while (out.remaining() >= width) {
      int samples = (int) Math.min(lineSize, out.remaining() / width);
      coder.readLine(samples);
      for (int i = 0; i < samples; i++) {
        for (int b = 0; b < width; b++) {
          out.put((byte) (coder.line[i] >>> (8 * (bigEndian ? width - 1 - b : b))));
        }
      }
    }
    out.flip();
    return new Decoded(shuffled ? ByteShuffle.undo(out, (int) pixelBits / 8) : out, false);
  }

  private void readLine(int samples) throws Defect {
    int optionBits = sampleBits > 16 ? 5 : sampleBits > 8 ? 4 : 3;
    for (filled = 0; filled < samples; ) {
      int end = filled + blockSize;
      int option = bits(optionBits);
      boolean pairs = option == 0 && bits(1) == 1;
      if (predicted && filled == 0) {
        line[filled++] = bits(sampleBits);
      }
      if (pairs) {
        readPairs(end);
      } else if (option == 0) {
        readZeroBlocks(end - blockSize);
      } else if (option == (1 << optionBits) - 1) {
        while (filled < end) {
          line[filled++] = bits(sampleBits);
        }
      } else {
        readSplit(end, option - 1);
      }
    }
    if (predicted) {
      undoPrediction(samples);
    }
  }

  /** The high parts of a block's samples come first, in unary, then their {@code k} low bits. */
  private void readSplit(int end, int k) throws Defect {
    for (int i = filled; i < end; i++) {
      line[i] = unary() << k;
    }
    while (filled < end) {
      line[filled++] += bits(k);
    }
  }

  /** The second extension: a pair (a, b) is coded as (a + b)(a + b + 1) / 2 + b. */
  private void readPairs(int end) throws Defect {
    while (filled < end) {
      int second = unary();
      DecodeErrors.require(second <= MAX_PAIR_CODE, "szip", "it holds an impossible code");
      int sum = 0;
      while (second > sum) {
        second -= ++sum;
      }
      if (filled % 2 == 0) {
        line[filled++] = sum - second;
      }
      line[filled++] = second;
    }
  }

  private void readZeroBlocks(int start) throws Defect {
    int done = start / blockSize;
    int left = line.length / blockSize - done;
    int blocks = unary() + 1;
    if (blocks == REST_OF_SEGMENT) {
      blocks = Math.min(left, SEGMENT_BLOCKS - done % SEGMENT_BLOCKS);
    } else if (blocks > REST_OF_SEGMENT) {
      blocks--;
    }
    DecodeErrors.require(blocks > 0 && blocks <= left, "szip", "it runs past the end of a line");
    Arrays.fill(line, filled, start + blocks * blockSize, 0);
    filled = start + blocks * blockSize;
  }

  /** Differences alternate in sign until they reach the nearer end of the range. */
  private void undoPrediction(int samples) {
    int largest = (int) ((1L << sampleBits) - 1);
    for (int i = 1; i < samples; i++) {
      int previous = line[i - 1];
      int mapped = line[i];
      if (mapped <= 2 * Math.min(previous, largest - previous)) {
        line[i] = mapped % 2 == 0 ? previous + mapped / 2 : previous - (mapped + 1) / 2;
      } else {
        line[i] = previous <= largest / 2 ? mapped : largest - mapped;
      }
    }
  }

  private int unary() throws Defect {
    int zeros = 0;
    while (bits(1) == 0) {
      zeros++;
    }
    return zeros;
  }

  private int bits(int count) throws Defect {
    while (bitsHeld < count) {
      DecodeErrors.require(in.hasRemaining(), "szip", "it is cut short");
      bitBuffer = (bitBuffer << 8) | (in.get() & 0xff);
      bitsHeld += 8;
    }
    bitsHeld -= count;
    return (int) ((bitBuffer >>> bitsHeld) & ((1L << count) - 1));
  }
}
