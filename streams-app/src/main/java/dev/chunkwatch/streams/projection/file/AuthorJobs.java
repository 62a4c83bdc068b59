package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.Access;
import dev.chunkwatch.avro.Displaced;
import dev.chunkwatch.avro.Open;
import dev.chunkwatch.avro.Remove;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.Table;
import dev.chunkwatch.streams.projection.Signal;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Keeps which jobs' work a target holds, and tells a job when its work is no longer at that path.
 * The job's status then does not rest on a file that another job wrote.
 */
public final class AuthorJobs implements Projection {
  /** By job. */
  private static final Table<Boolean> AUTHORS = new Table<>("author", Boolean.class);

  /** Present once any job was displaced. Until then, a new author has nothing to be told. */
  private static final Table<Boolean> ANY_DISPLACED = new Table<>("displaced-any", Boolean.class);

  @Override
  public void register(Reactions<ProjectionContext> reactions) {
    var target = reactions.of(Key.Kind.TARGET);
    target.onEvent(
        Open.class,
        (context, event) -> {
          if (event.body().getAccess() != Access.READ) {
            add(context, JobId.text(event.writer()));
          }
        });
    target.on(
        Signal.Replacing.class,
        (context, replacing) -> replace(context, replacing.event().writer()));
    target.onEvent(Remove.class, (context, event) -> displaceOwn(context, event.writer(), null));
    target.on(
        Signal.GivenUp.class,
        (context, given) -> {
          if (given.destination() != null) {
            displaceOwn(context, given.by(), given.destination().key());
          }
        });
    target.on(
        Signal.Leaving.class,
        (context, leaving) ->
            displaceOwn(context, leaving.event().writer(), leaving.destination().key()));
    target.follow(AUTHORS, (context, job, unused) -> add(context, job));
  }

  private static void add(ProjectionContext context, String job) {
    if (context.rows().get(AUTHORS, job) == null) {
      context.rows().put(AUTHORS, job, true);
      if (context.rows().get(ANY_DISPLACED) != null) {
        context.tell(Key.job(job), new Displaced(context.key().toString(), null, null));
      }
    }
  }

  private static void replace(ProjectionContext context, Writer by) {
    String job = JobId.text(by);
    authors(context).stream()
        .filter(author -> !author.equals(job))
        .forEach(author -> displace(context, author, job, null));
    add(context, job);
  }

  /** The users whose work the target holds. */
  public static Set<String> users(RuleContext context) {
    return authors(context).stream()
        .map(JobId::parse)
        .filter(job -> !job.isBare())
        .map(JobId::user)
        .collect(Collectors.toSet());
  }

  /** A rename or removal counts only for the jobs of the user who reports it. */
  private static void displaceOwn(ProjectionContext context, Writer by, @Nullable String to) {
    for (String author : authors(context)) {
      JobId job = JobId.parse(author);
      if (job.isBare() || job.user().equals(by.getUser())) {
        displace(context, author, JobId.text(by), to);
      }
    }
  }

  /** A target that an earlier release knew has no rows, and is its last writer's. */
  private static Set<String> authors(RuleContext context) {
    Set<String> authors = context.rows().all(AUTHORS).keySet();
    Writer last = TrackedTarget.of(context).lastWriter;
    boolean unrecorded = authors.isEmpty() && context.rows().get(ANY_DISPLACED) == null;
    return unrecorded && last != null ? Set.of(JobId.text(last)) : authors;
  }

  private static void displace(
      ProjectionContext context, String job, String by, @Nullable String to) {
    context.rows().remove(AUTHORS, job);
    context.rows().put(ANY_DISPLACED, true);
    context.tell(Key.job(job), new Displaced(context.key().toString(), by, to));
  }
}
