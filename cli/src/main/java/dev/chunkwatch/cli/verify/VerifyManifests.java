package dev.chunkwatch.cli.verify;

import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.check.ReadFailures;
import dev.chunkwatch.formats.manifest.Manifest;
import dev.chunkwatch.formats.manifest.ManifestWriter;
import dev.chunkwatch.formats.manifest.OtherFile;
import dev.chunkwatch.formats.manifest.TargetHashes;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.schemas.FindingKind;
import dev.chunkwatch.schemas.Units;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The manifest that a run compares with and the one that it writes; either may be absent. */
final class VerifyManifests implements Closeable {
  private final VerifyTargets targets;
  private final @Nullable Manifest recorded;
  private final @Nullable ManifestWriter writer;
  private final Set<String> seen = new HashSet<>();

  /** The two manifests, which may lie among the files that they list. */
  private final Set<Location> own = new HashSet<>();

  /** The folder from which the recorded names count. */
  private final String root;

  private long othersCompared;
  private long othersMatched;
  private long othersUnlisted;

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
    Stream.concat(Stream.ofNullable(toCompare), Stream.ofNullable(toWrite))
        .forEach(file -> own.add(Location.of(file.toAbsolutePath().normalize())));
    for (Location other : targets.others()) {
      // It was a target, however little it now looks like one.
      if (recorded != null && recorded.targets().contains(Addresses.relative(root, other))) {
        targets.include(other);
      }
    }
  }

  /** Whether no target is expected. */
  boolean isEmpty() {
    return recorded == null || recorded.targets().isEmpty();
  }

  /** Null when there is no manifest, so that no hash is computed. */
  @Nullable TargetHashes hashesOf(Location target) {
    if (recorded == null && writer == null) {
      return null;
    }
    TargetHashes hashes = new TargetHashes(target);
    if (recorded != null) {
      Optional<String> name = nameIn(recorded, target);
      name.ifPresent(seen::add);
      hashes.compareWith(recorded, name);
    }
    if (writer != null) {
      hashes.writeTo(writer, Addresses.relative(targets.base(), target));
    }
    return hashes;
  }

  /**
   * Deals with the files that are no targets, and puts the new manifest in place. Gives a verdict
   * for each such file that differs, and for each name of the manifest that was not found.
   */
  List<VerifyReport> finish() throws IOException {
    List<VerifyReport> reports = new ArrayList<>();
    for (Location file : targets.others()) {
      if (!own.contains(file)) {
        hashOther(file).ifPresent(fault -> reports.add(VerifyReport.of(file.toString(), fault)));
      }
    }
    if (writer != null) {
      writer.commit();
    }
    // Someone who names one target or folder of many asks about that one.
    if (recorded == null || targets.single()) {
      return reports;
    }
    Finding missing =
        Finding.of(
            FindingKind.MISSING_TARGET,
            Outcome.INCOMPLETE,
            "it is in the manifest, but was not found");
    // Other files are looked for only in folders, so a list of targets lacks none.
    Stream.concat(
            recorded.targets().stream(),
            recorded.otherFiles().stream().filter(name -> targets.covers(root + "/" + name)))
        .filter(name -> !seen.contains(name))
        .map(name -> root + "/" + name)
        .filter(address -> Addresses.holds(targets.base(), address))
        .forEach(address -> reports.add(VerifyReport.of(address, missing)));
    return reports;
  }

  private Optional<Finding> hashOther(Location file) throws IOException {
    OtherFile other = new OtherFile(file, targets.isOffline(file));
    if (writer != null) {
      other.writeTo(writer, Addresses.relative(targets.base(), file));
    }
    String name = Addresses.relative(root, file);
    if (recorded == null) {
      return Optional.empty();
    } else if (!recorded.otherFiles().contains(name)) {
      othersUnlisted++;
      return Optional.empty();
    }
    seen.add(name);
    othersCompared++;
    Optional<Finding> fault = other.compareWith(recorded, name);
    othersMatched += fault.isEmpty() ? 1 : 0;
    return fault;
  }

  /** How many files that are no targets were compared with the manifest. */
  long othersCompared() {
    return othersCompared;
  }

  /** How many of those were found as recorded. */
  long othersMatched() {
    return othersMatched;
  }

  void mentionUnlisted(Terminal errors) {
    if (othersUnlisted > 0) {
      errors.line(
          "chunkwatch: ignored %s that the manifest does not list"
              .formatted(Units.count(othersUnlisted, "other file")));
    }
  }

  private Optional<String> nameIn(Manifest manifest, Location target) {
    String name = Addresses.relative(root, target);
    if (manifest.otherFiles().contains(name) || manifest.targets().contains(name)) {
      return Optional.of(name);
    }
    // A copy may have been given a new name.
    return manifest.targets().stream()
        .findFirst()
        .filter(only -> targets.single() && manifest.targets().size() == 1);
  }

  /**
   * Finds the folder that the manifest's names are relative to, which may be above the one on the
   * command line. The folder from which most targets are listed wins; of equals the one that holds
   * more of the manifest, or else the lowest.
   */
  private static String rootOf(Set<String> names, VerifyTargets targets) {
    String best = targets.base();
    long most = 0;
    for (String folder = best; ; folder = Addresses.parent(folder)) {
      String from = folder;
      long listed =
          targets.all().stream()
              .filter(target -> names.contains(Addresses.relative(from, target)))
              .count();
      if (listed > most
          || (listed > 0 && listed == most && held(names, folder) > held(names, best))) {
        best = folder;
        most = listed;
      }
      if (folder.isEmpty()) {
        return best;
      }
    }
  }

  /** Nothing is requested from a server above the URL that was given. */
  private static long held(Set<String> names, String folder) {
    return folder.isEmpty() || folder.startsWith("/")
        ? names.stream().map(name -> Path.of(folder + "/" + name)).filter(Files::exists).count()
        : 0;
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
