package dev.chunkwatch.streams.projection.node;

import dev.chunkwatch.avro.Watch;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import java.util.Objects;

/** Tells a node when a target or job begins and ceases to depend on it. */
public final class NodeWatches {
  /** By node: how many of the key's writers are there. */
  private static final Table<Integer> WRITERS = new Table<>("watching", Integer.class);

  private NodeWatches() {}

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
    if ((before > 0) != (after > 0)) {
      context.tell(
          Key.node(writer.getNode()), new Watch(context.key().toString(), after > 0, writer));
    }
  }
}
