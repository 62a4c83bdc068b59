package dev.chunkwatch.streams.detector.duplicateoutput;

import dev.chunkwatch.avro.Checked;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterStart;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.detector.AlertPhrases;
import dev.chunkwatch.streams.engine.AlertDraft;
import dev.chunkwatch.streams.engine.Detector;
import dev.chunkwatch.streams.engine.DetectorContext;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Reactions;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;

/**
 * Three or more of a job's files hold the same data, as when every task selects the same slice.
 * Trivial data and plain copies have no fingerprint, and deleted files no longer count.
 */
public final class DuplicateOutputDetector implements Detector {
  private static final int MIN_FILES = 3;
  private static final int MAX_NAMED = 100;

  /** By target. */
  private static final PrivateTable<String> FINGERPRINTS =
      new PrivateTable<>("fingerprint", String.class);

  /** By fingerprint. */
  private static final PrivateTable<EqualFiles> EQUAL_FILES =
      new PrivateTable<>("twins", EqualFiles.class);

  private static final PrivateTable<Writer> WRITER = new PrivateTable<>("any-writer", Writer.class);

  static final class EqualFiles {
    long count;
    final NavigableSet<String> paths = new TreeSet<>();
  }

  @Override
  public AlertKind kind() {
    return AlertKind.DUPLICATE_OUTPUT;
  }

  @Override
  public void register(Reactions<DetectorContext> reactions) {
    var job = reactions.of(Key.Kind.JOB);
    job.onEvent(WriterStart.class, (context, event) -> context.rows().put(WRITER, event.writer()));
    job.on(Checked.class, DuplicateOutputDetector::checked);
  }

  private static void checked(DetectorContext context, Checked checked) {
    String path = Key.parse(checked.getTarget()).path();
    String before = context.rows().get(FINGERPRINTS, checked.getTarget());
    String now = checked.getFingerprint();
    if (Objects.equals(before, now)) {
      return;
    }
    if (before != null) {
      context.rows().remove(FINGERPRINTS, checked.getTarget());
      EqualFiles twins = context.rows().edit(EQUAL_FILES, before, EqualFiles::new);
      twins.count--;
      twins.paths.remove(path);
      raiseOrResolve(context, before, twins);
    }
    if (now != null) {
      context.rows().put(FINGERPRINTS, checked.getTarget(), now);
      EqualFiles twins = context.rows().edit(EQUAL_FILES, now, EqualFiles::new);
      twins.count++;
      if (twins.paths.size() < MAX_NAMED) {
        twins.paths.add(path);
      }
      raiseOrResolve(context, now, twins);
    }
  }

  private static void raiseOrResolve(
      DetectorContext context, String fingerprint, EqualFiles twins) {
    if (twins.count == 0) {
      context.rows().remove(EQUAL_FILES, fingerprint);
    }
    if (twins.count < MIN_FILES) {
      context.alerts().resolve(fingerprint, "Fewer than three files are equal now.");
      return;
    }
    AlertDraft draft =
        AlertDraft.of(Severity.WARNING)
            .about(context.rows().get(WRITER))
            .occurrence(fingerprint)
            .summary(
                "%s hold the same data: %s."
                    .formatted(Units.count(twins.count, "file"), AlertPhrases.list(twins.paths)))
            .advice(
                "Unless that is meant, see that each task selects its own slice and has its own seed.")
            .evidence("files", twins.paths)
            .evidence("count", twins.count);
    context.alerts().raise(fingerprint, Long.toString(context.offset()), draft);
  }
}
