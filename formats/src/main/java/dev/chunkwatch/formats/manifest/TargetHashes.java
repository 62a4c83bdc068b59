package dev.chunkwatch.formats.manifest;

import dev.chunkwatch.formats.ChunkListener;
import dev.chunkwatch.formats.Depth;
import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.FileSource;
import dev.chunkwatch.schemas.FindingKind;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Gathers one target's digests, and at the end records them, compares them, or both. */
public final class TargetHashes implements ChunkListener, Closeable {
  private final Path target;
  private final SortedLines lines = new SortedLines();
  private @Nullable Recording recording;
  private @Nullable Expectation expectation;
  private boolean store;
  private boolean sound = true;
  private boolean decoding = true;
  private long bytesMatched;

  private record Recording(ManifestWriter writer, String name) {}

  private record Expectation(Manifest manifest, Optional<String> name) {}

  public TargetHashes(Path target) {
    this.target = target;
  }

  public void recordIn(ManifestWriter writer, String name) {
    recording = new Recording(writer, name);
  }

  /** {@code name} is the target's name in the manifest, if it has one. */
  public void compareWith(Manifest manifest, Optional<String> name) {
    expectation = new Expectation(manifest, name);
  }

  /**
   * Options that bring this the digests, and the findings that say whether they are of sound data.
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
    if (!store && Files.isRegularFile(target)) {
      lines.add(wholeFile().line());
    }
    try {
      SortedLines.Cursor found =
          recording == null ? lines.sorted() : recorded(lines.sorted(), recording);
      if (expectation != null && expectation.name().isPresent()) {
        String name = expectation.name().get();
        long matched =
            new ManifestComparison(findings).run(expectation.manifest().entries(name), found);
        // A faithful copy of a bad chunk is a bad chunk.
        bytesMatched = decoding || expectation.manifest().wasSound(name) ? matched : 0;
      } else if (expectation != null) {
        findings.accept(
            Finding.of(
                FindingKind.NOT_IN_MANIFEST,
                Outcome.UNVERIFIED,
                "the manifest does not list this target"));
      }
      while (found.next() != null) {
        // Whatever no comparison has drawn is still to be recorded.
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public long bytesVouchedAtEnd() {
    return bytesMatched;
  }

  private SortedLines.Cursor recorded(SortedLines.Cursor lines, Recording recording)
      throws IOException {
    recording.writer().startTarget(recording.name(), sound);
    return () -> {
      String line = lines.next();
      if (line != null) {
        recording.writer().write(line);
      }
      return line;
    };
  }

  /** Attributes and other metadata lie between a file's chunks, and a whole copy has them too. */
  private ManifestEntry wholeFile() {
    try (ByteSource source = FileSource.open(target.toRealPath())) {
      int digest = source.crc32c(0, source.size());
      return ManifestEntry.of(
          ManifestEntry.FILE, "", source.size(), HexFormat.of().toHexDigits(digest));
    } catch (IOException e) {
      return ManifestEntry.of(ManifestEntry.FILE, "", 0, ManifestEntry.UNREAD);
    }
  }

  @Override
  public void close() throws IOException {
    lines.close();
  }
}
