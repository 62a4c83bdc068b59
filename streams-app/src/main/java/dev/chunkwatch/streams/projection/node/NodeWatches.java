package dev.chunkwatch.streams.projection.node;

import dev.chunkwatch.avro.Watch;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.EngineSignal;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/**
 * Tells a node when a target or job begins and ceases to depend on it. Of a file that is opened and
 * closed within one record it hears nothing.
 */
public final class NodeWatches implements Projection {
  /** By node: how many of the key's writers are there. */
  private static final Table<Integer> WRITERS = new Table<>("watching", Integer.class);

  /** Only within a transaction. */
  private static final Table<Untold> UNTOLD = new Table<>("watches-untold", Untold.class);

  /** By node: the writer with which the key has begun to depend on it. */
  static final class Untold {
    final Map<String, Writer> writers = new TreeMap<>();
  }

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    for (Key.Kind kind : List.of(Key.Kind.TARGET, Key.Kind.JOB)) {
      reactions.of(kind).on(EngineSignal.BeforeCommit.class, (context, end) -> tellBegun(context));
    }
  }

  public static void add(ProjectionContext context, Writer writer) {
    count(context, writer, 1);
  }

  public static void remove(ProjectionContext context, Writer writer) {
    count(context, writer, -1);
  }

  public static int writersOn(RuleContext context, String node) {
    return Objects.requireNonNullElse(context.rows().get(WRITERS, node), 0);
  }

  private static void count(ProjectionContext context, Writer writer, int change) {
    int before = writersOn(context, writer.getNode());
    int after = before + change;
    if (after > 0) {
      context.rows().put(WRITERS, writer.getNode(), after);
    } else {
      context.rows().remove(WRITERS, writer.getNode());
    }
    if (before <= 0 && after > 0) {
      context.rows().edit(UNTOLD, Untold::new).writers.put(writer.getNode(), writer);
    } else if (before > 0
        && after <= 0
        && context.rows().edit(UNTOLD, Untold::new).writers.remove(writer.getNode()) == null) {
      tell(context, writer, false);
    }
  }

  private static void tellBegun(ProjectionContext context) {
    Untold untold = context.rows().get(UNTOLD);
    if (untold != null) {
      context.rows().remove(UNTOLD);
      untold.writers.values().forEach(writer -> tell(context, writer, true));
    }
  }

  private static void tell(ProjectionContext context, Writer writer, boolean watching) {
    context.tell(Key.node(writer.getNode()), new Watch(context.key().toString(), watching, writer));
  }
}
