package dev.chunkwatch.formats.hdf5;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Inspection;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.hdf5.structure.Hdf5File;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.hdf5.structure.SuperblockExtension;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.Location;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Objects;

/** Checks an HDF5 or NetCDF-4 file: every structure that can be reached, and every chunk. */
public final class Hdf5Checker {
  private Hdf5Checker() {}

  public static boolean recognises(ByteSource source) throws IOException {
    return Superblock.locate(source) >= 0;
  }

  /**
   * Checks the file whose bytes {@code source} holds.
   *
   * @param file where it is, so that the files it refers to can be found
   */
  public static Format check(Location file, ByteSource source, Inspection inspection)
      throws IOException {
    GuardCheck.log(source).ifPresent(inspection::report);
    try {
      Superblock superblock = Superblock.read(source);
      GuardCheck.mark(source, superblock).ifPresent(inspection::report);
      return check(new Hdf5CheckContext(file, source, superblock, inspection));
    } catch (Defect e) {
      inspection.report(e.finding());
      return Format.HDF5;
    } catch (UncheckedIOException e) {
      throw Objects.requireNonNull(e.getCause());
    }
  }

  private static Format check(Hdf5CheckContext check) {
    Hdf5File file = check.file();
    Superblock superblock = file.superblock();
    boolean truncated = !file.reaches(superblock.recordedEnd());
    if (superblock.unclosed()) {
      check.report(unclosed(superblock));
      if (file.isUnwritten(superblock.root()) && (!truncated || endsBeforeItsRoot(file))) {
        check.report(neverFlushed(file));
        return Format.HDF5;
      }
    }

    ObjectWalk walk = new ObjectWalk(check);
    try {
      // One of a set of files is shorter than the end that it records, so this comes first.
      SuperblockExtension.apply(file, defect -> check.report(defect.finding()));
      // A SWMR writer records the end of what it has allocated, which it need not have written.
      if (truncated && !superblock.swmr()) {
        check.report(truncated(file));
      }
      walk.run();
    } catch (Defect e) {
      check.report(e.finding());
    } catch (Hdf5CheckContext.WorkLimitExceeded e) {
      String detail = "the same bytes are referred to so often that the check was given up";
      check.report(Finding.of(FindingKind.LIMIT, Outcome.UNVERIFIED, detail));
    }
    return walk.isNetcdf() ? Format.NETCDF4 : Format.HDF5;
  }

  /** A new file is just its superblock until the first data or metadata leaves the caches. */
  private static boolean endsBeforeItsRoot(Hdf5File file) {
    return file.size() == file.superblock().base() + file.superblock().size();
  }

  private static Finding unclosed(Superblock superblock) {
    return Finding.of(
        FindingKind.UNCLOSED,
        Outcome.INCOMPLETE,
        superblock.swmr()
            ? "the file is marked as open for SWMR writing: its writer is still at work or was"
                + " killed, and it was checked as far as it is flushed"
            : "the file is marked as open for writing: its writer is still at work or was killed");
  }

  private static Finding neverFlushed(Hdf5File file) {
    long unreachable = file.size() - file.superblock().base() - file.superblock().size();
    return Finding.of(
        FindingKind.NEVER_FLUSHED,
        Outcome.INCOMPLETE,
        "no metadata was ever flushed: the root group was never written, so the "
            + unreachable
            + " bytes after the superblock are unreachable");
  }

  private static Finding truncated(Hdf5File file) {
    return Finding.of(
        FindingKind.TRUNCATED,
        Outcome.DAMAGED,
        "the file has "
            + file.size()
            + " of the "
            + Long.toUnsignedString(file.superblock().recordedEnd())
            + " bytes that its superblock records");
  }
}
