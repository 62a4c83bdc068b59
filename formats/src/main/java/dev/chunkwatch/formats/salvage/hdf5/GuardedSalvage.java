package dev.chunkwatch.formats.salvage.hdf5;

import dev.chunkwatch.formats.check.Defect;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.hdf5.rollback.ClosedView;
import dev.chunkwatch.formats.hdf5.rollback.LogLookup;
import dev.chunkwatch.formats.hdf5.rollback.RestoredMark;
import dev.chunkwatch.formats.hdf5.rollback.RollbackLog;
import dev.chunkwatch.formats.hdf5.structure.Superblock;
import dev.chunkwatch.formats.salvage.FullCheck;
import dev.chunkwatch.formats.salvage.RollbackMode;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.SalvageOutput;
import dev.chunkwatch.formats.salvage.SalvageReport;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.formats.storage.SideFile;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * Chooses the version of an HDF5 file to salvage: its last commit, or what its writer left. A file
 * that was never guarded has only the second.
 */
public final class GuardedSalvage {
  private final String path;
  private final SalvageInput input;
  private final SalvageHints hints;
  private final SalvageOutput output;
  private final FullCheck fullCheck;
  private final SalvageNotes notes;

  public GuardedSalvage(
      String path,
      SalvageInput input,
      SalvageHints hints,
      SalvageOutput output,
      FullCheck fullCheck,
      SalvageNotes notes) {
    this.path = path;
    this.input = input;
    this.hints = hints;
    this.output = output;
    this.fullCheck = fullCheck;
    this.notes = notes;
  }

  public SalvageReport run() throws IOException, InterruptedException {
    try (LogLookup lookup = LogLookup.beside(input.source(), SideFile.Kind.ROLLBACK_LOG)) {
      if (lookup.state() != LogLookup.State.CHANGING) {
        Optional<RollbackLog> log = lookup.log();
        SalvageReport report = log.isPresent() ? withLog(log.get()) : withoutLog(lookup);
        if (lookup.isUnchanged()) {
          return report;
        }
      }
      return SalvageReport.changed(path, Format.HDF5);
    }
  }

  private SalvageReport withLog(RollbackLog log) throws IOException, InterruptedException {
    if (hints.rollback() == RollbackMode.AS_LEFT) {
      return asLeft(log);
    } else if (log.isOnRequest() && hints.rollback() == RollbackMode.AUTOMATIC) {
      notes.add(
          "--rollback gives the file as it was at %s, without anything that was written since"
              .formatted(log.commitTime()));
      return ordinary(input.source());
    }
    return lastCommit(log);
  }

  private SalvageReport withoutLog(LogLookup lookup) throws IOException, InterruptedException {
    boolean restored = isRestored();
    if (hints.rollback() == RollbackMode.REQUIRED) {
      throw new IOException(
          "%s cannot be rolled back: %s; leave out --rollback"
              .formatted(
                  path, restored ? "it has been already" : "its rollback log " + lookup.problem()));
    } else if (lookup.state() != LogLookup.State.ABSENT) {
      notes.add("the rollback log was not used, since it " + lookup.problem());
    }
    return restored ? ofRestoredFile() : ordinary(input.source());
  }

  private SalvageReport ofRestoredFile() throws IOException, InterruptedException {
    boolean asLeft = hints.rollback() == RollbackMode.AS_LEFT;
    try (LogLookup displaced = LogLookup.beside(input.source(), SideFile.Kind.DISPLACED_BYTES)) {
      Optional<RollbackLog> log = displaced.log();
      if (log.isPresent()) {
        return asLeft ? asLeft(log.get()) : lastCommit(log.get());
      }
      notes.add(
          "the file was rolled back to its last commit, which is all that is left: the record of"
              + " displaced bytes "
              + displaced.problem());
      return copyCommit(input.source());
    }
  }

  private SalvageReport asLeft(RollbackLog log) throws IOException, InterruptedException {
    Optional<ByteSource> left = log.asLeft();
    if (left.isEmpty()) {
      notes.add("the restore cannot be undone, since the bytes that it displaced are damaged");
      notes.rolledBackTo(log.commitTime());
      return copyCommit(log.committed());
    } else if (log.isRestoring()) {
      notes.add("the restore was undone, so this is from the file as its writer left it");
    }
    return ordinary(left.get());
  }

  private SalvageReport lastCommit(RollbackLog log) throws IOException, InterruptedException {
    notes.rolledBackTo(log.commitTime());
    notes.add(
        "this is the file at its last commit, %s; --as-left may get more, from what was written later"
            .formatted(log.commitTime()));
    return copyCommit(log.committed());
  }

  /**
   * Writes a commit byte for byte if it is sound and needs no completing. It may be damaged, as a
   * node that crashed may have lost writes to the file or the log. The history is of later bytes,
   * so it is not used.
   */
  private SalvageReport copyCommit(ByteSource commit) throws IOException, InterruptedException {
    notes.used(SalvageReport.Means.ROLLBACK);
    notes.add("the result counts as incomplete until a writer has opened and closed it");
    ByteSource closed;
    try {
      closed = new ClosedView(commit, Superblock.read(commit));
    } catch (Defect e) {
      return SalvageReport.changed(path, Format.HDF5);
    }
    FullCheck.Result check = fullCheck.runOn(closed);
    SalvageReport report;
    if (check.outcome() == Outcome.DAMAGED) {
      notes.add("the commit is damaged, so only its sound parts are kept");
      report = Hdf5Salvage.run(path, input.over(closed), hints.forCommit(), notes, output);
    } else if (ChunkRecovery.hasWorkOn(closed, hints)) {
      report = Hdf5Salvage.run(path, input.over(closed), hints.forCommit(), notes, output);
    } else {
      if (check.outcome() != Outcome.INTACT) {
        notes.add("a part is missing or could not be checked; `chunkwatch verify` names it");
      }
      SalvageInput whole = input.over(closed);
      report = Hdf5Salvage.describe(path, whole, notes);
      whole.copy(0, whole.size(), output, 0);
    }
    output.append(ByteBuffer.allocate(RestoredMark.BYTES));
    return report;
  }

  private SalvageReport ordinary(ByteSource version) throws IOException {
    return Hdf5Salvage.run(path, input.over(version), hints, notes, output);
  }

  private boolean isRestored() throws IOException {
    try {
      return RestoredMark.isOn(input.source(), Superblock.read(input.source()));
    } catch (Defect e) {
      return false;
    }
  }
}
