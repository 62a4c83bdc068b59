package dev.chunkwatch.streams.detector.contentmismatch;

import dev.chunkwatch.avro.ChunkList;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.file.TrackedTarget;

/**
 * Stored bytes differ from what was written, though nothing edited them, or a written chunk is
 * gone.
 */
public final class ContentMismatchDetector implements Rule {
  static final String KIND = "content-mismatch";

  @Override
  public void register(Reactions reactions) {
    reactions
        .of(Key.Kind.TARGET)
        .on(Signal.Verified.class, (step, verified) -> check(step, verified.verdict()));
  }

  private static void check(RuleContext step, Verdict verdict) {
    ChunkList chunks = verdict.getMismatched();
    if (chunks == null) {
      // With nothing compared, a verdict cannot say that the bytes are right again.
      boolean compared = verdict.getMatchedBytes() > 0 || verdict.getEdited() != null;
      if (verdict.getOutcome() == Outcome.INTACT && compared) {
        step.alerts().resolve(KIND);
      }
      return;
    }
    String more = chunks.getCount() > chunks.getNames().size() ? ", among others" : "";
    AlertDraft notice =
        AlertDraft.of(Severity.CRITICAL)
            .about(TrackedTarget.of(step).lastWriter)
            .summary(
                "What is stored is not what the job wrote, in %s: %s%s."
                    .formatted(
                        Units.count(chunks.getCount(), "place"),
                        AlertPhrases.list(chunks.getNames()),
                        more))
            .advice(
                "Write again or restore the chunks that %s lists, and tell your site."
                    .formatted(AlertPhrases.command("revalidate", step)))
            .evidence("chunks", chunks.getNames())
            .evidence("count", chunks.getCount())
            .evidence("bytes_checked", verdict.getBytes())
            .evidence("bytes_matched", verdict.getMatchedBytes());
    step.alerts().raise(KIND, "", verdict.getRequest(), notice);
  }
}
