package dev.chunkwatch.formats.salvage.netcdf3;

import dev.chunkwatch.formats.netcdf3.Netcdf3Checker;
import dev.chunkwatch.formats.netcdf3.Netcdf3Header;
import dev.chunkwatch.formats.netcdf3.Netcdf3Variable;
import dev.chunkwatch.formats.salvage.KnownDamage;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Applies {@link KnownDamage} to the variables and records of a NetCDF-3 file. */
final class Netcdf3Damage {
  private final KnownDamage damage;
  private final SalvageNotes notes;
  private final List<Netcdf3Variable> parts;
  private final long recordBytes;
  private final boolean inRuns;
  private final Optional<String> doubt;

  Netcdf3Damage(KnownDamage damage, Netcdf3Header header, SalvageNotes notes) {
    this.damage = damage;
    this.notes = notes;
    parts = header.recordVariables();
    recordBytes = parts.isEmpty() ? 0 : header.recordBytes();
    inRuns = recordBytes > 0 && Netcdf3Checker.readsRuns(parts, recordBytes);
    Set<String> arrays = new HashSet<>(Set.of(Netcdf3Checker.nameOfRuns(parts)));
    header.variables().forEach(variable -> arrays.add(variable.name()));
    doubt = damage.doubtAmong(arrays);
  }

  /** Whether a fixed variable, or a variable's part of this record, is known to be wrong. */
  boolean rejects(Netcdf3Variable variable, long record) {
    if (damage.isEmpty() || (variable.isRecord() && inRuns)) {
      return false;
    }
    List<Long> position = new ArrayList<>();
    if (variable.isRecord()) {
      position.add(record);
      position.addAll(Collections.nCopies(variable.shape().size(), 0L));
    }
    boolean named = damage.names(variable.name(), position);
    if (named) {
      notes.add(KnownDamage.NOTE);
    }
    return named;
  }

  /** Whether it may be wrong. */
  boolean suspects(Netcdf3Variable variable, long record) {
    if (variable.isRecord() && inRuns) {
      long run = record / Netcdf3Checker.recordsPerRun(recordBytes);
      if (damage.names(Netcdf3Checker.nameOfRuns(parts), List.of(run))) {
        notes.mayHoldDamage("a check found wrong bytes in a run of records, but not in which one");
        return true;
      }
    }
    doubt.ifPresent(notes::mayHoldDamage);
    return doubt.isPresent();
  }
}
