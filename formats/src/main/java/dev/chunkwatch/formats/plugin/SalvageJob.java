package dev.chunkwatch.formats.plugin;

import dev.chunkwatch.formats.salvage.FullCheck;
import dev.chunkwatch.formats.salvage.SalvageInput;
import dev.chunkwatch.formats.salvage.SalvageNotes;
import dev.chunkwatch.formats.salvage.SalvageOptions;
import dev.chunkwatch.formats.salvage.SalvageOutput;
import dev.chunkwatch.formats.salvage.hdf5.model.SalvageHints;
import java.io.IOException;
import java.util.Objects;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * What a plug-in needs to salvage one target.
 *
 * @param output takes the result; null only for a plug-in that {@link
 *     FormatPlugin#salvagesByListing}
 * @param progress gets amounts of work that add up to about the target's size
 * @param notes says what was undone before the plug-in got the target
 */
public record SalvageJob(
    OpenTarget target,
    @Nullable SalvageOutput output,
    SalvageHints hints,
    SalvageOptions options,
    LongConsumer progress,
    FullCheck fullCheck,
    SalvageNotes notes) {

  /** What the report calls the target. */
  String path() {
    return target.location().toString();
  }

  /** The bytes of a target that must be a file. */
  SalvageInput input() throws IOException {
    if (target instanceof OpenTarget.File file) {
      return new SalvageInput(file.bytes(), progress);
    }
    throw new IOException(path() + " is not a regular file");
  }

  SalvageOutput requireOutput() {
    return Objects.requireNonNull(output, "a repaired copy needs a file to be written to");
  }
}
