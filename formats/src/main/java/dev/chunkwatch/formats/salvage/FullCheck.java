package dev.chunkwatch.formats.salvage;

import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Format;
import dev.chunkwatch.formats.check.Outcome;
import dev.chunkwatch.formats.storage.ByteSource;
import dev.chunkwatch.schemas.FindingKind;
import java.io.IOException;
import java.util.function.Consumer;

/** Verifies the whole of the target that is being salvaged. */
public interface FullCheck {
  Result run(Consumer<Finding> findings) throws IOException, InterruptedException;

  /** Verifies another version of a target that is a file. */
  Result runOn(ByteSource version) throws IOException, InterruptedException;

  /** Whether a check that reads no data has a finding of this kind. */
  boolean findsInStructure(FindingKind kind) throws IOException, InterruptedException;

  /** The verdict, and how many arrays were found. */
  record Result(Format format, Outcome outcome, long arrays) {}
}
