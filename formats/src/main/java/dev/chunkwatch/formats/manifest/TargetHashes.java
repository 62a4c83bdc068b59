package dev.chunkwatch.formats.manifest;

import dev.chunkwatch.formats.ChunkListener;
import dev.chunkwatch.formats.Depth;
import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.sort.SortedLines;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.formats.storage.StorageEntry;
import dev.chunkwatch.schemas.FindingKind;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HexFormat;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Collects the hashes of one target's chunks. At the end it writes them to a manifest, compares
 * them with one, or both.
 */
public final class TargetHashes implements ChunkListener, Closeable {
  private final Location target;
  private final SortedLines lines = new SortedLines();
  private @Nullable ManifestOutput output;
  private @Nullable Expectation expectation;
  private boolean store;
  private boolean sound = true;
  private boolean decoding = true;
  private long bytesMatched;

  private record ManifestOutput(ManifestWriter writer, String name) {}

  private record Expectation(Manifest manifest, Optional<String> name) {}

  public TargetHashes(Location target) {
    this.target = target;
  }

  public void writeTo(ManifestWriter writer, String name) {
    output = new ManifestOutput(writer, name);
  }

  /** {@code name} is the target's name in the manifest, if it has one. */
  public void compareWith(Manifest manifest, Optional<String> name) {
    expectation = new Expectation(manifest, name);
  }

  /**
   * The options with this as their listener. It also watches the findings, to learn whether the
   * data is sound.
   */
  public VerifyOptions attachTo(VerifyOptions options) {
    decoding = !(options.depth() instanceof Depth.DigestsOnly);
    return options
        .withListener(this)
        .withOnFinding(
            options
                .onFinding()
                .andThen(
                    finding ->
                        sound &=
                            finding.outcome() == Outcome.INTACT
                                || finding.outcome() == Outcome.INCOMPLETE));
  }

  @Override
  public boolean stored(Chunk chunk, int crc32c, Consumer<Finding> findings) {
    lines.add(ManifestEntry.of(chunk, HexFormat.of().toHexDigits(crc32c)).line());
    return false;
  }

  @Override
  public void unread(Chunk chunk) {
    lines.add(ManifestEntry.of(chunk, ManifestEntry.UNREAD).line());
  }

  @Override
  public void document(String key, long length, int crc32c, Consumer<Finding> findings) {
    store = true;
    lines.add(
        ManifestEntry.of(ManifestEntry.DOCUMENT, key, length, HexFormat.of().toHexDigits(crc32c))
            .line());
  }

  @Override
  public void finished(Consumer<Finding> findings) {
    if (!store && isFile()) {
      // This also covers the metadata between its chunks.
      lines.add(ManifestEntry.ofFile(target).line());
    }
    try {
      SortedLines.Cursor found =
          output == null ? lines.sorted() : writingEach(lines.sorted(), output);
      if (expectation != null && expectation.name().isPresent()) {
        String name = expectation.name().get();
        long matched =
            new ManifestComparison(findings).run(expectation.manifest().entries(name), found);
        // A match vouches for chunks that were not decoded only if the original was sound.
        bytesMatched = decoding || expectation.manifest().wasSound(name) ? matched : 0;
      } else if (expectation != null) {
        findings.accept(
            Finding.of(
                FindingKind.NOT_IN_MANIFEST,
                Outcome.UNVERIFIED,
                "the manifest does not list this target"));
      }
      while (found.next() != null) {
        // Reading a line writes it to the new manifest, so the rest must be read too.
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public long bytesVouchedAtEnd() {
    return bytesMatched;
  }

  private SortedLines.Cursor writingEach(SortedLines.Cursor lines, ManifestOutput output)
      throws IOException {
    output.writer().startTarget(output.name(), sound);
    return () -> {
      String line = lines.next();
      if (line != null) {
        output.writer().write(line);
      }
      return line;
    };
  }

  private boolean isFile() {
    try {
      return target.entry() instanceof StorageEntry.File;
    } catch (IOException alreadyReported) {
      return false;
    }
  }

  @Override
  public void close() throws IOException {
    lines.close();
  }
}
