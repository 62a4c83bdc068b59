package dev.chunkwatch.formats.hdf5;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Inspection;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.hdf5.filter.Filter;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.schemas.FindingKind;
import java.util.HashSet;
import java.util.Set;

/**
 * What all parts of one HDF5 file's check share: the file, the inspection and a limit on the work.
 */
final class Hdf5CheckContext {
  private static final int WORK_PER_BYTE = 16;
  private static final long FREE_WORK = 64 << 20;

  /** Ends the walk of a file that refers to the same bytes over and over. */
  static final class WorkLimitExceeded extends RuntimeException {
    private static final long serialVersionUID = 1;
  }

  private final Location location;
  private final Inspection inspection;
  private final Hdf5File file;
  private final String versionAtStart;
  private final ByteRanges metadata = new ByteRanges(0);
  private final Set<Integer> filtersSeen = new HashSet<>();
  private long work;

  Hdf5CheckContext(
      Location location, ByteSource source, Superblock superblock, Inspection inspection) {
    this.location = location;
    this.inspection = inspection;
    this.versionAtStart = location.version();
    this.file = new Hdf5File(source, superblock, this::foundMetadata);
    metadata.add(0, superblock.base() + superblock.size());
  }

  /** Names each plug-in that a reader needs once, at the first dataset that uses it. */
  void foundFilter(Filter filter, String dataset) {
    if (filtersSeen.add(filter.id())) {
      filter.neededPlugIn().ifPresent(finding -> report(finding.inArray(dataset)));
    }
  }

  Location location() {
    return location;
  }

  Hdf5File file() {
    return file;
  }

  Inspection inspection() {
    return inspection;
  }

  /** The bytes that the structures read so far occupy. */
  ByteRanges metadata() {
    return metadata;
  }

  void report(Finding finding) {
    inspection.report(allowingForWriter(finding));
  }

  /**
   * Turns damage into {@code changed} if the file was written during the check. Structures that a
   * writer replaced between two reads may disagree, though neither is wrong.
   */
  Finding allowingForWriter(Finding finding) {
    boolean changed =
        finding.outcome() == Outcome.DAMAGED && !versionAtStart.equals(location.version());
    return changed ? asChanged(finding) : finding;
  }

  static Finding asChanged(Finding finding) {
    return new Finding(
        FindingKind.CHANGED,
        Outcome.UNVERIFIED,
        finding.array(),
        finding.chunk(),
        finding.region(),
        "a writer changed the file during the check, when " + finding.detail());
  }

  /** Counts bytes of the file that are to be read. A sound file has each read about once. */
  void countWork(long bytes) {
    work += bytes;
    if ((work - FREE_WORK) / WORK_PER_BYTE > file.size()) {
      throw new WorkLimitExceeded();
    }
  }

  private void foundMetadata(long position, long length) {
    countWork(length);
    metadata.add(position, position + length);
  }
}
