package dev.chunkwatch.streams.projection.file;

import dev.chunkwatch.avro.RenameTo;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.streams.engine.FiringAlerts;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.projection.Signal;
import dev.chunkwatch.streams.projection.UserChecks;
import java.util.Collection;
import java.util.stream.Stream;

/**
 * Applies a watched rename or removal. A journal can name any path, and the new name may be
 * private, so its word counts only for its own user. Whoever else has work or an alert there gets a
 * look on their own behalf, as after a change that nothing watched.
 */
final class TargetDepartures {
  private TargetDepartures() {}

  static void rename(ProjectionContext context, WriterEvent<RenameTo> event) {
    Writer by = event.writer();
    // The renamer's own agent opens its sessions anew at the new path, so they do not follow.
    WriteSession own = WriteSession.of(context, by);
    if (own != null) {
      TargetLifecycle.drop(context, own);
    }
    var leaving = new Signal.Leaving(event);
    if (holdsAnothersWork(context, by)) {
      giveUp(context, new Signal.GivenUp(by, leaving.destination()));
    } else {
      context.signal(leaving);
      remove(context, by, true);
    }
    lookForOthers(context, by);
  }

  static void delete(ProjectionContext context, Writer by) {
    if (holdsAnothersWork(context, by)) {
      WriteSession.all(context).stream()
          .filter(session -> session.writer.getUser().equals(by.getUser()))
          .forEach(session -> TargetLifecycle.drop(context, session));
      giveUp(context, new Signal.GivenUp(by, null));
    } else {
      remove(context, by, false);
    }
    // Nothing is left to act on. This comes after the signals, which may raise a last alert.
    DeletedTargets.resolve(context, by);
    lookForOthers(context, by);
  }

  /** A check that finds the target shows that it is not gone after all. */
  static void checked(ProjectionContext context, Verdict verdict) {
    if (TrackedTarget.of(context).goneFor != null && verdict.getIdentity() != null) {
      TrackedTarget.edit(context).goneFor = null;
    }
  }

  private static boolean holdsAnothersWork(ProjectionContext context, Writer by) {
    return TrackedTarget.of(context).exists()
        && Stream.concat(
                AuthorJobs.users(context).stream(),
                WriteSession.all(context).stream().map(session -> session.writer.getUser()))
            .anyMatch(user -> !user.equals(by.getUser()));
  }

  private static void giveUp(ProjectionContext context, Signal.GivenUp given) {
    context.signal(given);
    TrackedTarget target = TrackedTarget.edit(context);
    target.goneFor = given.by().getUser();
    if (given.by().getUser().equals(target.owner())) {
      target.lastWriter = target.earlierWriter;
      target.earlierWriter = null;
    }
    if (target.lastWriter != null) {
      UserChecks.ask(context, target.lastWriter);
    }
  }

  /**
   * Drops all sessions: whoever still has the file open works on something that this path does not
   * name.
   */
  private static void remove(ProjectionContext context, Writer by, boolean renamed) {
    if (TrackedTarget.of(context).changes > 0 || TrackedTarget.of(context).known) {
      Collection<WriteSession> sessions = WriteSession.all(context);
      sessions.forEach(session -> TargetLifecycle.drop(context, session));
      TrackedTarget target = TargetLifecycle.change(context);
      target.removed = true;
      target.goneFor = by.getUser();
      context.signal(
          new Signal.Gone(
              renamed, sessions.stream().anyMatch(session -> !session.writer.equals(by))));
    }
  }

  private static void lookForOthers(ProjectionContext context, Writer by) {
    UserChecks.askForAlerted(context, alert -> FiringAlerts.isOfAnother(alert, by.getUser()));
  }
}
