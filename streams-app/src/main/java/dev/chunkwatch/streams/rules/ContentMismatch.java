package dev.chunkwatch.streams.rules;

import dev.chunkwatch.avro.ChunkList;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.engine.Notice;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.state.Signal;
import dev.chunkwatch.streams.state.Target;

/**
 * Stored bytes differ from what was written, though nothing edited them, or a written chunk is
 * gone.
 */
public final class ContentMismatch implements Rule {
  static final String KIND = "content-mismatch";

  @Override
  public void register(Reactions reactions) {
    reactions
        .of(Key.Kind.TARGET)
        .on(Signal.Verified.class, (step, verified) -> judge(step, verified.verdict()));
  }

  private static void judge(Step step, Verdict verdict) {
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
    Notice notice =
        Notice.of(Severity.CRITICAL)
            .about(Target.of(step).lastWriter)
            .summary(
                "What is stored is not what the job wrote, in %s: %s%s."
                    .formatted(
                        Units.count(chunks.getCount(), "place"),
                        Words.list(chunks.getNames()),
                        more))
            .advice(
                "Write again or restore the chunks that %s lists, and tell your site."
                    .formatted(Words.command("revalidate", step)))
            .evidence("chunks", chunks.getNames())
            .evidence("count", chunks.getCount())
            .evidence("bytes_checked", verdict.getBytes())
            .evidence("bytes_matched", verdict.getMatchedBytes());
    step.alerts().raise(KIND, "", verdict.getRequest(), notice);
  }
}
