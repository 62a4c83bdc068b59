package dev.chunkwatch.streams.detector.duplicateoutput;

import dev.chunkwatch.avro.Checked;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterStart;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;

/**
 * Three or more of a job's files hold the same data, as when every task selects the same slice.
 * Trivial data and plain copies have no fingerprint, and deleted files no longer count.
 */
public final class DuplicateOutputDetector implements Rule {
  static final String KIND = "duplicate-output";

  private static final int MIN_FILES = 3;
  private static final int MAX_NAMED = 100;

  /** By target. */
  private static final Table<String> FINGERPRINTS = new Table<>("fingerprint", String.class);

  /** By fingerprint. */
  private static final Table<EqualFiles> EQUAL_FILES = new Table<>("twins", EqualFiles.class);

  private static final Table<Writer> WRITER = new Table<>("any-writer", Writer.class);

  static final class EqualFiles {
    long count;
    final NavigableSet<String> paths = new TreeSet<>();
  }

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind job = reactions.of(Key.Kind.JOB);
    job.onEvent(WriterStart.class, (step, act) -> step.rows().put(WRITER, act.writer()));
    job.on(Checked.class, DuplicateOutputDetector::checked);
  }

  private static void checked(RuleContext step, Checked checked) {
    String path = Key.parse(checked.getTarget()).path();
    String before = step.rows().get(FINGERPRINTS, checked.getTarget());
    String now = checked.getFingerprint();
    if (Objects.equals(before, now)) {
      return;
    }
    if (before != null) {
      step.rows().remove(FINGERPRINTS, checked.getTarget());
      EqualFiles twins = step.rows().edit(EQUAL_FILES, before, EqualFiles::new);
      twins.count--;
      twins.paths.remove(path);
      raiseOrResolve(step, before, twins);
    }
    if (now != null) {
      step.rows().put(FINGERPRINTS, checked.getTarget(), now);
      EqualFiles twins = step.rows().edit(EQUAL_FILES, now, EqualFiles::new);
      twins.count++;
      if (twins.paths.size() < MAX_NAMED) {
        twins.paths.add(path);
      }
      raiseOrResolve(step, now, twins);
    }
  }

  private static void raiseOrResolve(RuleContext step, String fingerprint, EqualFiles twins) {
    if (twins.count == 0) {
      step.rows().remove(EQUAL_FILES, fingerprint);
    }
    if (twins.count < MIN_FILES) {
      step.alerts().resolve(KIND, fingerprint);
      return;
    }
    AlertDraft notice =
        AlertDraft.of(Severity.WARNING)
            .about(step.rows().get(WRITER))
            .summary(
                "%s hold the same data: %s."
                    .formatted(Units.count(twins.count, "file"), AlertPhrases.list(twins.paths)))
            .advice(
                "Unless that is meant, see that each task selects its own slice and has its own seed.")
            .evidence("files", twins.paths)
            .evidence("count", twins.count);
    step.alerts().raise(KIND, fingerprint, Long.toString(step.offset()), notice);
  }
}
