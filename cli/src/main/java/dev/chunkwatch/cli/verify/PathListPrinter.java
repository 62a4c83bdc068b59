package dev.chunkwatch.cli.verify;

import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.manifest.FindingSpool;
import java.io.IOException;
import java.io.Writer;

/**
 * Prints nothing but the paths of the intact targets, or of all others, each before an end mark.
 */
record PathListPrinter(Writer out, boolean intact, char end) implements VerdictPrinter {
  @Override
  public void print(VerifyReport report, FindingSpool findings) throws IOException {
    if ((report.outcome() == Outcome.INTACT) == intact) {
      out.append(report.path()).append(end).flush();
    }
  }
}
