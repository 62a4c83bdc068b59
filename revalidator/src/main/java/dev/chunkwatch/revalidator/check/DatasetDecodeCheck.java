package dev.chunkwatch.revalidator.check;

import dev.chunkwatch.formats.ChunkListener;
import dev.chunkwatch.formats.Verifier;
import dev.chunkwatch.formats.VerifyOptions;
import dev.chunkwatch.formats.VerifyReport;
import dev.chunkwatch.formats.check.Chunk;
import dev.chunkwatch.formats.check.Finding;
import dev.chunkwatch.formats.check.Outcome;
import java.nio.file.Path;
import java.util.function.Consumer;

/** Tells whether one dataset decodes, and ends the check of its file as soon as that is known. */
final class DatasetDecodeCheck implements ChunkListener {
  private final String name;
  private boolean reached;
  private Outcome outcome = Outcome.INTACT;

  private static final class OutcomeKnown extends RuntimeException {
    private static final long serialVersionUID = 1;

    OutcomeKnown() {
      super(null, null, false, false);
    }
  }

  private DatasetDecodeCheck(String name) {
    this.name = name;
  }

  /** An empty name stands for every dataset. */
  static Outcome probe(Verifier verifier, VerifyOptions options, Path target, String name)
      throws InterruptedException {
    DatasetDecodeCheck probe = new DatasetDecodeCheck(name.replaceFirst("^/+", ""));
    try {
      VerifyReport report =
          verifier.verify(target, options.withListener(probe).withOnFinding(probe::found));
      // A dataset with two names is checked under one of them.
      return probe.reached || report.outcome() == Outcome.INTACT
          ? probe.outcome
          : Outcome.UNVERIFIED;
    } catch (OutcomeKnown e) {
      return probe.outcome;
    }
  }

  private void found(Finding finding) {
    if (name.isEmpty() || name.equals(finding.array())) {
      if (finding.outcome() == Outcome.DAMAGED) {
        outcome = Outcome.DAMAGED;
        throw new OutcomeKnown();
      } else if (finding.outcome() == Outcome.UNVERIFIED) {
        outcome = Outcome.UNVERIFIED;
      }
    }
  }

  @Override
  public boolean stored(Chunk chunk, int crc32c, Consumer<Finding> findings) {
    if (name.isEmpty() || name.equals(chunk.array())) {
      reached = true;
    } else if (reached) {
      throw new OutcomeKnown();
    }
    return false;
  }
}
