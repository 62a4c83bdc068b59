package dev.chunkwatch.streams.projection.job;

import dev.chunkwatch.avro.Progress;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.job.TrackedJob.Expected;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The files that a job is meant to leave. Each task may name its own, so each glob has a row. */
public final class ExpectedFiles {
  /** How much of them a job's state shows. */
  private static final int SHOWN_BYTES = 4096;

  /** By glob. */
  private static final Table<Expected> EXPECTED = new Table<>("expected", Expected.class);

  private ExpectedFiles() {}

  public static Set<String> globs(RuleContext step) {
    return isEmpty(step) ? Set.of() : step.rows().all(EXPECTED).keySet();
  }

  public static boolean isEmpty(RuleContext step) {
    return job(step).expectations == 0;
  }

  /** To read. */
  public static @Nullable Expected of(RuleContext step, String glob) {
    return isEmpty(step) ? null : step.rows().get(EXPECTED, glob);
  }

  /** To change one that is there. */
  public static Expected edit(RuleContext step, String glob) {
    return step.rows().put(EXPECTED, glob, Objects.requireNonNull(of(step, glob)));
  }

  public static void add(RuleContext step, String glob, Expected files) {
    step.rows().put(EXPECTED, glob, files);
    TrackedJob job = TrackedJob.edit(step);
    job.expectations++;
    job.censuses += files.counting ? 1 : 0;
  }

  public static void remove(RuleContext step, String glob) {
    setCounting(step, glob, false);
    step.rows().remove(EXPECTED, glob);
    TrackedJob.edit(step).expectations--;
  }

  /** Notes that a census is out, or back. */
  public static void setCounting(RuleContext step, String glob, boolean counting) {
    Expected files = edit(step, glob);
    TrackedJob.edit(step).censuses += (counting ? 1 : 0) - (files.counting ? 1 : 0);
    files.counting = counting;
  }

  static boolean isCounting(RuleContext step) {
    return job(step).censuses > 0;
  }

  /** Of the first few globs. */
  static List<Progress> progress(RuleContext step) {
    if (isEmpty(step)) {
      return List.of();
    }
    return step.rows().part(EXPECTED, "", "", SHOWN_BYTES).rows().entrySet().stream()
        .map(row -> new Progress(row.getKey(), row.getValue().count, row.getValue().written))
        .toList();
  }

  /** First moves those that are stored inside the job's own row. */
  private static TrackedJob job(RuleContext step) {
    if (!TrackedJob.of(step).expected.isEmpty()) {
      Map<String, Expected> inside = TrackedJob.edit(step).expected;
      inside.forEach((glob, files) -> add(step, glob, files));
      inside.clear();
    }
    return TrackedJob.of(step);
  }
}
