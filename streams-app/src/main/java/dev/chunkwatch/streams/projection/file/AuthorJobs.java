package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Displaced;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.Remove;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps which jobs' work a target holds, and tells a job when its work is no longer at that path.
 * The job publishes this, so that its gate does not pass on a file that another job wrote.
 */
public final class AuthorJobs implements Rule {
  /** Under a target's key, by job. */
  private static final Table<Boolean> AUTHORS = new Table<>("author", Boolean.class);

  /** Present once any job was displaced. Until then, a new author has nothing to be told. */
  private static final Table<Boolean> ANY_DISPLACED = new Table<>("displaced-any", Boolean.class);

  /** Under a job's key, by target. */
  private static final Table<Boolean> PUBLISHED = new Table<>("displaced", Boolean.class);

  @Override
  public void register(Reactions reactions) {
    Reactions.ForKind target = reactions.of(Key.Kind.TARGET);
    target.onEvent(
        Open.class,
        (step, act) -> {
          if (act.body().getAccess() != Access.READ) {
            add(step, JobId.text(act.writer()));
          }
        });
    target.on(Signal.Replacing.class, (step, replacing) -> replace(step, replacing.act().writer()));
    target.onEvent(Remove.class, (step, act) -> displaceAll(step, JobId.text(act.writer()), null));
    target.on(
        Signal.Leaving.class,
        (step, leaving) ->
            displaceAll(step, JobId.text(leaving.act().writer()), leaving.destination().key()));
    target.follow(AUTHORS, (step, job, unused) -> add(step, job));
    Reactions.ForKind job = reactions.of(Key.Kind.JOB);
    job.on(Displaced.class, AuthorJobs::publish);
    job.on(Signal.Expiring.class, (step, expiring) -> withdraw(step));
  }

  private static void add(RuleContext step, String job) {
    if (step.rows().get(AUTHORS, job) == null) {
      step.rows().put(AUTHORS, job, true);
      if (step.rows().get(ANY_DISPLACED) != null) {
        step.tell(Key.job(job), new Displaced(step.key().toString(), null, null));
      }
    }
  }

  private static void replace(RuleContext step, Writer by) {
    String job = JobId.text(by);
    authors(step).stream()
        .filter(author -> !author.equals(job))
        .forEach(author -> displace(step, author, job, null));
    add(step, job);
  }

  private static void displaceAll(RuleContext step, String by, @Nullable String to) {
    authors(step).forEach(author -> displace(step, author, by, to));
  }

  /** A target that an earlier release knew has no rows, and is its last writer's. */
  private static Set<String> authors(RuleContext step) {
    Set<String> authors = step.rows().all(AUTHORS).keySet();
    Writer last = TrackedTarget.of(step).lastWriter;
    boolean unrecorded = authors.isEmpty() && step.rows().get(ANY_DISPLACED) == null;
    return unrecorded && last != null ? Set.of(JobId.text(last)) : authors;
  }

  private static void displace(RuleContext step, String job, String by, @Nullable String to) {
    step.rows().remove(AUTHORS, job);
    step.rows().put(ANY_DISPLACED, true);
    step.tell(Key.job(job), new Displaced(step.key().toString(), by, to));
  }

  private static void publish(RuleContext step, Displaced displaced) {
    String target = displaced.getTarget();
    if (displaced.getBy() != null) {
      step.rows().put(PUBLISHED, target, true);
      step.publish(new EngineOutput.JobChange(recordKey(step, target), displaced));
    } else if (step.rows().get(PUBLISHED, target) != null) {
      step.rows().remove(PUBLISHED, target);
      step.publish(new EngineOutput.JobChange(recordKey(step, target), null));
    }
  }

  private static void withdraw(RuleContext step) {
    step.rows()
        .all(PUBLISHED)
        .keySet()
        .forEach(target -> step.publish(new EngineOutput.JobChange(recordKey(step, target), null)));
  }

  private static String recordKey(RuleContext step, String target) {
    return Topics.jobTargetKey(step.key().name(), "displaced " + target);
  }
}
