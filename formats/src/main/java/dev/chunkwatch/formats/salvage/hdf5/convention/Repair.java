package dev.chunkwatch.formats.salvage.hdf5.convention;

import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.hdf5.claim.ClaimValidator;
import dev.chunkwatch.formats.salvage.hdf5.write.TreeEditor;

/**
 * What a repair works with.
 *
 * @param killed whether the writer stopped early, so that records at the end were never written
 */
public record Repair(
    TreeEditor file, ClaimValidator validator, SalvageNotes notes, boolean killed) {}
