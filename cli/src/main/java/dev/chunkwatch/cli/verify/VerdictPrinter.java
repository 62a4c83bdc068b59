package dev.chunkwatch.cli.verify;

import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.manifest.FindingSpool;
import java.io.IOException;
import java.util.Locale;

/** Prints verdicts as they come. */
interface VerdictPrinter {
  /** {@code findings} are all of them, where the report has only the first. */
  void print(VerifyReport report, FindingSpool findings) throws IOException;

  /** Counts the files that are no targets: those left alone, and those that match a manifest. */
  default void otherFiles(long skipped, long matched) {}

  default void finish() {}

  /** A format or an outcome as the interface spells it. */
  static String word(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }
}
