package dev.chunkwatch.formats.hdf5;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.hdf5.rollback.LogLookup;
import dev.chunkwatch.formats.hdf5.rollback.RestoredMark;
import dev.chunkwatch.formats.hdf5.rollback.RollbackLog;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.SideFile;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.util.Optional;

/** Finds the write guard's signs that a file is unfinished, however sound it looks. */
final class GuardCheck {
  private static final String OPEN_OR_DEAD = "a guarded writer has the file open or died";

  private GuardCheck() {}

  static Optional<Finding> mark(ByteSource file, Superblock superblock) throws IOException {
    return RestoredMark.isOn(file, superblock)
        ? Optional.of(
            Finding.of(
                FindingKind.RESTORED,
                Outcome.INCOMPLETE,
                "the file was rolled back to its last commit after its writer died: it opens as it"
                    + " is, and counts as finished once a writer has opened and closed it"))
        : Optional.empty();
  }

  static Optional<Finding> log(ByteSource file) throws IOException {
    try (LogLookup lookup = LogLookup.beside(file, SideFile.Kind.ROLLBACK_LOG)) {
      return switch (lookup.state()) {
        case ABSENT -> Optional.empty();
        case STALE ->
            Optional.of(
                Finding.of(
                    FindingKind.STALE_LOG,
                    Outcome.INTACT,
                    "the rollback log beside the file " + lookup.problem()));
        case INACCESSIBLE, CHANGING ->
            unfinished(
                OPEN_OR_DEAD
                    + ", and its rollback log "
                    + lookup.problem()
                    + "; once the writer is gone, its user can run"
                    + " `chunkwatch salvage FILE -o OUT`");
        case MATCHING -> unfinished(describe(lookup.log().orElseThrow()));
      };
    }
  }

  private static String describe(RollbackLog log) {
    return "%s; once the writer is gone, `chunkwatch salvage %sFILE -o OUT` gives the file as of %s"
        .formatted(
            log.isRestoring()
                ? "a guarded writer died, and the restore is unfinished"
                : OPEN_OR_DEAD,
            log.isOnRequest() ? "--rollback " : "",
            log.commitTime());
  }

  private static Optional<Finding> unfinished(String detail) {
    return Optional.of(Finding.of(FindingKind.ROLLBACK_LOG, Outcome.INCOMPLETE, detail));
  }
}
