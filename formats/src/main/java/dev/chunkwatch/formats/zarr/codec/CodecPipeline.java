package dev.chunkwatch.formats.zarr.codec;

import static dev.chunkwatch.formats.codec.ScratchBuffers.MAX_ARRAY_LENGTH;

import dev.chunkwatch.formats.check.ChunkCheck;
import dev.chunkwatch.formats.check.ChunkReader;
import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Piece;
import dev.chunkwatch.formats.check.PiecewiseCheck;
import dev.chunkwatch.formats.codec.Decoded;
import dev.chunkwatch.formats.codec.ScratchBuffers;
import dev.chunkwatch.formats.zarr.metadata.SaturatingMath;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Decodes chunks of one shape. Its findings' regions count from the chunk's own corner. */
public final class CodecPipeline implements PiecewiseCheck {
  /** For output of unknown size: the first guess, as a multiple of the input, and its bounds. */
  private static final int EXPANSION_GUESS = 16;

  private static final long MIN_GUESS = 64 << 10;
  private static final long MAX_GUESS = 16 << 20;

  private final List<CodecPipelineBuilder.Stage> stages;
  private final ChunkContent content;
  private final CodecPipelineBuilder.Size storedSize;
  private final int[] axes;
  private final List<Finding> unverified;

  /**
   * @param stages in the order of decoding
   * @param axes for each dimension of the content, the chunk's dimension that it was
   */
  CodecPipeline(
      List<CodecPipelineBuilder.Stage> stages,
      ChunkContent content,
      CodecPipelineBuilder.Size storedSize,
      int[] axes,
      List<Finding> unverified) {
    this.stages = stages;
    this.content = content;
    this.storedSize = storedSize;
    this.axes = axes;
    this.unverified = unverified;
  }

  /** Why chunks that pass this pipeline are still not known to be readable. */
  public List<Finding> unverified() {
    return unverified;
  }

  CodecPipelineBuilder.Size storedSize() {
    return storedSize;
  }

  @Override
  public void checkSize(long size) throws Defect {
    if (size == 0 && storedSize.max() > 0) {
      throw Defect.damaged(FindingKind.EMPTY_CHUNK, "the chunk is empty");
    }
    if (stages.isEmpty()) {
      content.checkSize(size);
    } else if (storedSize.exact() && size != storedSize.max()) {
      throw Defect.damaged(
          FindingKind.WRONG_SIZE,
          "the chunk has " + size + " bytes where " + storedSize.max() + " are expected");
    }
  }

  @Override
  public long check(ChunkReader stored, Consumer<Finding> findings) throws Defect, IOException {
    return check(stored, Piece.UNSEEN, findings);
  }

  /** The same check, which hands the chunk's values to a piece. */
  public long check(ChunkReader stored, Piece piece, Consumer<Finding> findings)
      throws Defect, IOException {
    Piece inner = piece.transposed(axes);
    Consumer<Finding> turned = finding -> findings.accept(turnBack(finding));
    if (stages.isEmpty()) {
      return content.check(stored, inner, turned);
    }
    Decoding decoding = new Decoding(workingBytes(stored.size()), inner, turned);
    boolean vouched = stored.decode(0, stored.size(), decoding);
    return vouched ? stored.size() : (long) (stored.size() * decoding.shareVouchedWithin);
  }

  long workingBytes(long stored) {
    long total = content.workingBytes();
    for (CodecPipelineBuilder.Stage stage : stages) {
      if (stage.allocates()) {
        CodecPipelineBuilder.Size size = stage.decoded();
        total = SaturatingMath.plus(total, size.isBounded() ? size.max() : guess(stored));
      }
    }
    return total;
  }

  /** Undoes every stage. Output of unknown size may take up to {@code allowance} bytes. */
  Decoded decode(ByteBuffer stored, long allowance) throws Defect {
    Decoded decoded = new Decoded(stored, false);
    boolean vouched = false;
    for (CodecPipelineBuilder.Stage stage : stages) {
      decoded = undo(stage, decoded.bytes(), allowance);
      vouched |= decoded.vouched();
    }
    return new Decoded(decoded.bytes(), decoded.size(), vouched, decoded.shuffle());
  }

  private static Decoded undo(CodecPipelineBuilder.Stage stage, ByteBuffer bytes, long allowance)
      throws Defect {
    CodecPipelineBuilder.Size size = stage.decoded();
    if (!stage.allocates()) {
      return stage.undo().decode(bytes, bytes.remaining());
    }
    if (size.isBounded()) {
      if (size.max() > MAX_ARRAY_LENGTH) {
        throw Defect.unverified(FindingKind.TOO_LARGE, "the chunk decodes to more than 2 GiB");
      }
      return stage.undo().decode(bytes, (int) size.max());
    }
    long max = Math.min(allowance, MAX_ARRAY_LENGTH);
    for (long limit = guess(bytes.remaining()); ; limit *= 4) {
      try {
        return stage.undo().decode(bytes, (int) Math.min(limit, max));
      } catch (Defect e) {
        if (!e.finding().kind().equals(FindingKind.WRONG_SIZE)) {
          throw e;
        }
        if (limit >= max) {
          throw Defect.unverified(
              FindingKind.TOO_LARGE,
              "the chunk decodes to more than the " + (max >> 20) + " MiB that may be used");
        }
      }
    }
  }

  private static long guess(long stored) {
    return Math.min(Math.max(MIN_GUESS, SaturatingMath.times(stored, EXPANSION_GUESS)), MAX_GUESS);
  }

  private Finding turnBack(Finding finding) {
    List<Finding.Range> region = finding.region();
    if (region == null) {
      return finding;
    }
    List<Finding.Range> turned = new ArrayList<>(region);
    for (int i = 0; i < axes.length; i++) {
      turned.set(axes[i], region.get(i));
    }
    return finding.covering(turned);
  }

  /** The decoding of one chunk. */
  private final class Decoding implements ChunkCheck {
    private final long workingBytes;
    private final Piece piece;
    private final Consumer<Finding> findings;
    private double shareVouchedWithin;

    Decoding(long workingBytes, Piece piece, Consumer<Finding> findings) {
      this.workingBytes = workingBytes;
      this.piece = piece;
      this.findings = findings;
    }

    @Override
    public long workingBytes() {
      return workingBytes;
    }

    @Override
    public boolean check(ByteBuffer stored) throws Defect {
      return check(stored, workingBytes);
    }

    @Override
    public boolean check(ByteBuffer stored, long allowance) throws Defect {
      Decoded decoded = decode(stored, allowance);
      MemoryReader bytes = new MemoryReader(decoded, allowance);
      try {
        content.checkSize(bytes.size());
        shareVouchedWithin =
            (double) content.check(bytes, piece, findings) / (double) Math.max(1, bytes.size());
      } catch (IOException e) {
        throw new AssertionError("memory is always readable", e);
      }
      return decoded.vouched();
    }
  }

  /** Decoded bytes, for content that would otherwise be read from a file. */
  record MemoryReader(Decoded decoded, long allowance) implements ChunkReader {
    @Override
    public long size() {
      return decoded.size();
    }

    @Override
    public void show(long offset, int length, Consumer<ByteBuffer> viewer) {
      viewer.accept(slice(offset, length));
    }

    private ByteBuffer slice(long offset, long length) {
      return decoded.bytes().slice(decoded.bytes().position() + (int) offset, (int) length);
    }

    @Override
    public boolean decode(long offset, long length, ChunkCheck check) throws Defect {
      try (ScratchBuffers scope = ScratchBuffers.open()) {
        return check.check(slice(offset, length), allowance);
      }
    }

    @Override
    public void skim(long offset, long length) {}
  }
}
