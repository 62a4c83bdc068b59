package dev.chunkwatch.formats.manifest;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.storage.Location;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A file that is no target, such as a log, for which a manifest has one digest. */
public final class OtherFile {
  private final Location file;
  private @Nullable ManifestEntry entry;

  /** An {@code offline} file is not recalled from tape, and so has no digest. */
  public OtherFile(Location file, boolean offline) {
    this.file = file;
    this.entry = offline ? ManifestEntry.UNREAD_FILE : null;
  }

  public void writeTo(ManifestWriter writer, String name) throws IOException {
    // A line without a digest could never be matched.
    if (!entry().equals(ManifestEntry.UNREAD_FILE)) {
      writer.start(name, Manifest.OTHER);
      writer.write(entry().line());
    }
  }

  /** What keeps it from matching its line in the manifest. */
  public Optional<Finding> compareWith(Manifest manifest, String name) throws IOException {
    List<Finding> findings = new ArrayList<>();
    Iterator<String> line = List.of(entry().line()).iterator();
    new ManifestComparison(findings::add)
        .run(manifest.entries(name), () -> line.hasNext() ? line.next() : null);
    return findings.stream()
        .findFirst()
        .map(found -> found.saying(found.detail().replace(ManifestComparison.OUTSIDE_DATA, "")));
  }

  private ManifestEntry entry() {
    if (entry == null) {
      entry = ManifestEntry.ofFile(file);
    }
    return entry;
  }
}
