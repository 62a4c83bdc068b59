package dev.chunkwatch.streams.detector.contentmismatch;

import dev.chunkwatch.avro.ChunkList;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.schemas.Verdicts;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.alert.DamageOrigins;
import dev.chunkwatch.streams.projection.file.TargetSizes;
import dev.chunkwatch.streams.projection.file.TrackedTarget;
import dev.chunkwatch.streams.projection.revalidation.Readers;

/**
 * Stored bytes differ from what was written, though nothing edited them, or a written chunk is
 * gone.
 */
public final class ContentMismatchDetector implements Detector {
  @Override
  public AlertKind kind() {
    return AlertKind.CONTENT_MISMATCH;
  }

  @Override
  public void register(Reactions<DetectorContext> reactions) {
    reactions
        .of(Key.Kind.TARGET)
        .on(Signal.Verified.class, (context, verified) -> check(context, verified.verdict()));
  }

  private static void check(DetectorContext context, Verdict verdict) {
    if (!Readers.lastWasOwners(context)) {
      return;
    }
    ChunkList chunks = verdict.getMismatched();
    if (chunks == null) {
      // With nothing compared, a verdict cannot say that the bytes are right again.
      boolean compared = verdict.getMatchedBytes() > 0 || verdict.getEdited() != null;
      if (Verdicts.isSound(verdict) && compared) {
        context.alerts().resolveAll("The stored bytes are right again, or were written anew.");
      }
      return;
    }
    String more = chunks.getCount() > chunks.getNames().size() ? ", among others" : "";
    AlertDraft draft =
        AlertDraft.of(Severity.CRITICAL)
            .about(TrackedTarget.of(context).lastWriter())
            .partOf(DamageOrigins.of(context))
            .occurrence(chunks)
            .atRisk(TargetSizes.ofChunks(context, chunks.getCount()))
            .summary(
                "What is stored is not what the job wrote, in %s: %s%s."
                    .formatted(
                        Units.count(chunks.getCount(), "place"),
                        AlertPhrases.list(chunks.getNames()),
                        more))
            .advice(
                "Write again or restore the chunks that %s lists, and tell your site."
                    .formatted(AlertPhrases.command("revalidate", context)))
            .evidence("chunks", chunks.getNames())
            .evidence("count", chunks.getCount())
            .evidence("bytes_checked", verdict.getBytes())
            .evidence("bytes_matched", verdict.getMatchedBytes());
    context.alerts().raise("", verdict.getRequest(), draft);
  }
}
