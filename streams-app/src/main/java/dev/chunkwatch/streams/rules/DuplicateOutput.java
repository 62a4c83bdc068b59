package dev.chunkwatch.streams.rules;

import dev.chunkwatch.avro.Checked;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.avro.WriterStart;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.engine.Notice;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.engine.Table;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeSet;

/**
 * Three or more of a job's files hold the same data, as when every task selects the same slice.
 * Trivial data and plain copies have no fingerprint, and deleted files no longer count.
 */
public final class DuplicateOutput implements Rule {
  static final String KIND = "duplicate-output";

  private static final int FEWEST = 3;
  private static final int MAX_NAMED = 100;

  /** By target. */
  private static final Table<String> FINGERPRINTS = new Table<>("fingerprint", String.class);

  /** By fingerprint. */
  private static final Table<Twins> TWINS = new Table<>("twins", Twins.class);

  private static final Table<Writer> WRITER = new Table<>("any-writer", Writer.class);

  static final class Twins {
    long count;
    final NavigableSet<String> paths = new TreeSet<>();
  }

  @Override
  public void register(Reactions reactions) {
    Reactions.Of job = reactions.of(Key.Kind.JOB);
    job.onEvent(WriterStart.class, (step, act) -> step.rows().put(WRITER, act.writer()));
    job.on(Checked.class, DuplicateOutput::checked);
  }

  private static void checked(Step step, Checked checked) {
    String path = Key.parse(checked.getTarget()).path();
    String before = step.rows().get(FINGERPRINTS, checked.getTarget());
    String now = checked.getFingerprint();
    if (Objects.equals(before, now)) {
      return;
    }
    if (before != null) {
      step.rows().remove(FINGERPRINTS, checked.getTarget());
      Twins twins = step.rows().edit(TWINS, before, Twins::new);
      twins.count--;
      twins.paths.remove(path);
      judge(step, before, twins);
    }
    if (now != null) {
      step.rows().put(FINGERPRINTS, checked.getTarget(), now);
      Twins twins = step.rows().edit(TWINS, now, Twins::new);
      twins.count++;
      if (twins.paths.size() < MAX_NAMED) {
        twins.paths.add(path);
      }
      judge(step, now, twins);
    }
  }

  private static void judge(Step step, String fingerprint, Twins twins) {
    if (twins.count == 0) {
      step.rows().remove(TWINS, fingerprint);
    }
    if (twins.count < FEWEST) {
      step.alerts().resolve(KIND, fingerprint);
      return;
    }
    Notice notice =
        Notice.of(Severity.WARNING)
            .about(step.rows().get(WRITER))
            .summary(
                "%s hold the same data: %s."
                    .formatted(Units.count(twins.count, "file"), Words.list(twins.paths)))
            .advice(
                "Unless that is meant, see that each task selects its own slice and has its own seed.")
            .evidence("files", twins.paths)
            .evidence("count", twins.count);
    step.alerts().raise(KIND, fingerprint, Long.toString(step.offset()), notice);
  }
}
