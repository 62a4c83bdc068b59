package dev.chunkwatch.streams.publish;

import dev.chunkwatch.avro.Displaced;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.PrivateTable;
import dev.chunkwatch.streams.engine.Publisher;
import dev.chunkwatch.streams.engine.PublisherContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.projection.Signal;

/** Publishes which of a job's targets no longer hold its work, so that its status says so. */
public final class DisplacedPublisher implements Publisher {
  /** By target. */
  private static final PrivateTable<Boolean> PUBLISHED =
      new PrivateTable<>("displaced", Boolean.class);

  @Override
  public void register(Reactions<PublisherContext> reactions) {
    var job = reactions.of(Key.Kind.JOB);
    job.on(Displaced.class, DisplacedPublisher::publish);
    job.on(Signal.Expiring.class, (context, expiring) -> withdraw(context));
  }

  private static void publish(PublisherContext context, Displaced displaced) {
    String target = displaced.getTarget();
    if (displaced.getBy() != null) {
      context.rows().put(PUBLISHED, target, true);
      context.publish(new EngineOutput.JobChange(recordKey(context, target), displaced));
    } else if (context.rows().get(PUBLISHED, target) != null) {
      context.rows().remove(PUBLISHED, target);
      context.publish(new EngineOutput.JobChange(recordKey(context, target), null));
    }
  }

  private static void withdraw(PublisherContext context) {
    context
        .rows()
        .all(PUBLISHED)
        .keySet()
        .forEach(
            target ->
                context.publish(new EngineOutput.JobChange(recordKey(context, target), null)));
  }

  private static String recordKey(PublisherContext context, String target) {
    return Topics.jobTargetKey(context.key().name(), "displaced " + target);
  }
}
