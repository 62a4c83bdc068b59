package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunOver;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.job.RecentRuns;
import java.util.ArrayList;
import java.util.List;

/**
 * Tells each target when a run that wrote it is over. Until then, missing data may still be
 * written.
 */
public final class EndedRuns implements Projection {
  private static final int MAX_RUNS = 8;
  private static final String NO_RUN = "0";
  private static final Table<Runs> RUNS = new Table<>("ended-runs", Runs.class);

  /** The latest, oldest first. */
  static final class Runs {
    final List<String> ids = new ArrayList<>();
  }

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    reactions
        .of(Key.Kind.JOB)
        .onEvent(RunEnd.class, (context, event) -> tell(context, event.writer()));
    reactions.of(Key.Kind.TARGET).on(RunOver.class, EndedRuns::add);
  }

  /**
   * Whether the writer's run is over. True also for a writer outside any run, whose end nobody
   * announces.
   */
  public static boolean includes(RuleContext context, Writer writer) {
    Runs runs = context.rows().get(RUNS);
    return writer.getRun().equals(NO_RUN) || (runs != null && runs.ids.contains(writer.getRun()));
  }

  private static void tell(ProjectionContext context, Writer run) {
    RecentRuns.tellTargets(context, run.getRun(), new RunOver(run.getRun()));
  }

  private static void add(ProjectionContext context, RunOver over) {
    List<String> ids = context.rows().edit(RUNS, Runs::new).ids;
    ids.add(over.getRun());
    if (ids.size() > MAX_RUNS) {
      ids.remove(0);
    }
  }
}
