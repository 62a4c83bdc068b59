package dev.chunkwatch.cli.verify;

import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.ReadFailures;
import dev.chunkwatch.formats.manifest.Manifest;
import dev.chunkwatch.formats.manifest.ManifestWriter;
import dev.chunkwatch.formats.manifest.TargetHashes;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.schemas.FindingKind;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The manifest that a run compares with and the one that it writes; either may be absent. */
final class VerifyManifests implements Closeable {
  private final VerifyTargets targets;
  private final @Nullable Manifest recorded;
  private final @Nullable ManifestWriter writer;
  private final Set<String> seen = new HashSet<>();

  /** The folder from which the recorded names count. */
  private final Path root;

  VerifyManifests(VerifyTargets targets, @Nullable Path toCompare, @Nullable Path toWrite) {
    this.targets = targets;
    try {
      recorded = toCompare == null ? null : Manifest.open(toCompare);
    } catch (IOException e) {
      throw new Refusal("cannot compare with " + toCompare + ": " + ReadFailures.reason(e), e);
    }
    root = recorded == null ? targets.base() : rootOf(recorded.targets(), targets);
    try {
      writer = toWrite == null ? null : ManifestWriter.create(toWrite.toAbsolutePath());
    } catch (IOException e) {
      throw new Refusal("cannot write " + toWrite + ": " + ReadFailures.reason(e), e);
    }
  }

  /** Whether no target is expected. */
  boolean isEmpty() {
    return recorded == null || recorded.targets().isEmpty();
  }

  /** Null when there is no manifest, so that no hash is computed. */
  @Nullable TargetHashes hashesOf(Path target) {
    if (recorded == null && writer == null) {
      return null;
    }
    TargetHashes hashes = new TargetHashes(Location.of(target));
    if (recorded != null) {
      Optional<String> name = nameIn(recorded.targets(), target);
      name.ifPresent(seen::add);
      hashes.compareWith(recorded, name);
    }
    if (writer != null) {
      hashes.writeTo(writer, targets.nameOf(target));
    }
    return hashes;
  }

  /**
   * Puts the new manifest in place, and gives a verdict for each target of the manifest that was
   * not found.
   */
  List<VerifyReport> finish() throws IOException {
    if (writer != null) {
      writer.commit();
    }
    // Someone who names one target or folder of many asks about that one.
    if (recorded == null || targets.single()) {
      return List.of();
    }
    Finding missing =
        Finding.of(
            FindingKind.MISSING_TARGET,
            Outcome.INCOMPLETE,
            "the target is in the manifest, but was not found");
    return recorded.targets().stream()
        .filter(name -> !seen.contains(name))
        .map(root::resolve)
        .filter(path -> path.startsWith(targets.base()))
        .map(path -> VerifyReport.of(path.toString(), missing))
        .toList();
  }

  private Optional<String> nameIn(Set<String> names, Path target) {
    if (targets.single() && names.size() == 1) {
      // A copy may have been given a new name.
      return names.stream().findFirst();
    }
    return Optional.of(root.relativize(target).toString()).filter(names::contains);
  }

  /**
   * Finds the folder that the manifest's names are relative to, which may be above the one on the
   * command line. The folder from which most targets are listed wins; of equals the one that holds
   * more of the manifest, or else the lowest.
   */
  private static Path rootOf(Set<String> names, VerifyTargets targets) {
    Path best = targets.base();
    long most = 0;
    for (Path folder = best; folder != null; folder = folder.getParent()) {
      long listed =
          targets.all().stream()
              .map(folder::relativize)
              .filter(name -> names.contains(name.toString()))
              .count();
      if (listed > most
          || (listed > 0 && listed == most && held(names, folder) > held(names, best))) {
        best = folder;
        most = listed;
      }
    }
    return best;
  }

  private static long held(Set<String> names, Path folder) {
    return names.stream().map(folder::resolve).filter(Files::exists).count();
  }

  @Override
  public void close() throws IOException {
    if (recorded != null) {
      recorded.close();
    }
    if (writer != null) {
      writer.close();
    }
  }
}
