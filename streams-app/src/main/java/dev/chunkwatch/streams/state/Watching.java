package dev.chunkwatch.streams.state;

import dev.chunkwatch.avro.Watch;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Step;
import dev.chunkwatch.streams.engine.Table;
import java.util.Objects;

/** Tells a node when a target or job begins and ceases to depend on it. */
final class Watching {
  /** By node: how many of the key's writers are there. */
  private static final Table<Integer> WRITERS = new Table<>("watching", Integer.class);

  private Watching() {}

  static void add(Step step, Writer writer) {
    count(step, writer, 1);
  }

  static void remove(Step step, Writer writer) {
    count(step, writer, -1);
  }

  static int writersOn(Step step, String node) {
    return Objects.requireNonNullElse(step.rows().get(WRITERS, node), 0);
  }

  private static void count(Step step, Writer writer, int change) {
    int before = writersOn(step, writer.getNode());
    int after = before + change;
    if (after > 0) {
      step.rows().put(WRITERS, writer.getNode(), after);
    } else {
      step.rows().remove(WRITERS, writer.getNode());
    }
    if ((before > 0) != (after > 0)) {
      step.tell(Key.node(writer.getNode()), new Watch(step.key().toString(), after > 0, writer));
    }
  }
}
