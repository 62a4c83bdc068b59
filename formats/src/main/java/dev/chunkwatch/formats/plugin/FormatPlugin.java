package dev.chunkwatch.formats.plugin;

import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.StoreInspection;
import dev.chunkwatch.formats.salvage.SalvageReport;
import java.io.IOException;
import java.util.List;

/**
 * Recognises, checks and salvages the targets of one format, be they files or folders. An
 * implementation keeps no state, is listed in {@link FormatPlugins} and has its constants in {@link
 * Format}.
 */
public interface FormatPlugin {
  /** Whether the content is of this format, even if it is damaged. Reads little. */
  boolean recognises(OpenTarget target) throws IOException;

  /** Walks a target that was recognised, and returns its exact format. */
  Format check(OpenTarget target, StoreInspection inspection) throws IOException;

  /** Writes what can be recovered to the job's output, and reports what that is. */
  SalvageReport salvage(SalvageJob job) throws IOException, InterruptedException;

  /** Whether salvage lists what must be written again, in place of writing a repaired copy. */
  default boolean salvagesByListing() {
    return false;
  }

  /** Whether salvage gains from the history of a target's writes. */
  default boolean usesHistory() {
    return false;
  }

  /** The lower-case endings of file names, which mark a target that has lost its first bytes. */
  List<String> fileExtensions();

  /** The endings of folder names, which mark a target that has lost all its metadata. */
  default List<String> folderExtensions() {
    return List.of();
  }

  /** The first bytes of a file, one character each. A file that ends within them is truncated. */
  default String signature() {
    return "";
  }

  /** Whether the write guard can keep a rollback log for a target of this format. */
  default boolean hasRollbackLogs() {
    return false;
  }
}
