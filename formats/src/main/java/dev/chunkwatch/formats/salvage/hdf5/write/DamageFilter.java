package dev.chunkwatch.formats.salvage.hdf5.write;

import static java.util.stream.Collectors.toSet;

import dev.chunkwatch.formats.salvage.Certainty;
import dev.chunkwatch.formats.salvage.KnownDamage;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.WriteHistory;
import dev.chunkwatch.formats.salvage.hdf5.model.Claim;
import dev.chunkwatch.formats.salvage.hdf5.model.DatasetRecovery;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import java.util.List;
import java.util.Optional;

/** Applies {@link KnownDamage} to the chunks of an HDF5 file. */
public final class DamageFilter {
  private final KnownDamage damage;
  private final Optional<String> doubt;
  private final boolean wholeHistory;
  private final SalvageNotes notes;

  public DamageFilter(SalvageHints hints, List<DatasetRecovery> datasets, SalvageNotes notes) {
    this.notes = notes;
    damage = hints.damage();
    doubt = damage.doubtAmong(datasets.stream().map(DatasetRecovery::name).collect(toSet()));
    wholeHistory = hints.history().filter(WriteHistory::complete).isPresent();
  }

  /** Whether the chunk is known to be wrong. */
  boolean rejects(DatasetRecovery recovery, List<Long> position) {
    boolean named = damage.names(recovery.name(), position);
    if (named) {
      notes.add(KnownDamage.NOTE);
    }
    return named;
  }

  /** Whether kept data may be wrong. Only the digests of a whole history rule that out. */
  boolean suspects(Claim claim) {
    boolean confirmed =
        wholeHistory && claim.crc32c().isPresent() && claim.certainty() == Certainty.RECOVERED;
    return !confirmed && suspectsUnconfirmed();
  }

  /** The same, for data that has no digest. */
  boolean suspectsUnconfirmed() {
    doubt.ifPresent(notes::mayHoldDamage);
    return doubt.isPresent();
  }
}
