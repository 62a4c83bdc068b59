package dev.chunkwatch.streams.projection;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Revalidate;
import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.streams.engine.ProjectionContext;
import dev.chunkwatch.streams.engine.RuleContext;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Has a target checked on behalf of a user who has not asked for it. What another user's journal or
 * check says of it is no evidence for them, since that user could have forged it.
 */
public final class UserChecks {
  private static final String PREFIX = "unasked-";

  private UserChecks() {}

  public static void ask(RuleContext context, Writer user) {
    ask(context, user.getUser(), user.getHost());
  }

  /** Asks for each user who has one of the selected firing alerts. */
  public static void askForAlerted(ProjectionContext context, Predicate<Alert> selected) {
    Set<String> asked = new HashSet<>();
    for (Alert alert : context.firingAlerts()) {
      if (alert.getUser() != null && selected.test(alert) && asked.add(alert.getUser())) {
        ask(context, alert.getUser(), alert.getHost());
      }
    }
  }

  /** Whether it is the id of such a check's Revalidate, for which nobody waits. */
  public static boolean isUnasked(String id) {
    return id.startsWith(PREFIX);
  }

  /** The id of the ask that a record at this offset makes. */
  public static String idAt(long offset) {
    return PREFIX + offset;
  }

  private static void ask(RuleContext context, String user, @Nullable String host) {
    context.tell(context.key(), new Revalidate(PREFIX, user, host));
  }
}
