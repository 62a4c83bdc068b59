package dev.chunkwatch.streams.projection.revalidation;

import dev.chunkwatch.avro.Writer;
import dev.chunkwatch.streams.engine.RuleContext;
import org.jspecify.annotations.Nullable;

/** The user for whom a target is read, and the host whose site agent can read as them. */
record OnBehalf(String user, @Nullable String host) {
  static @Nullable OnBehalf of(@Nullable Writer writer) {
    return writer == null ? null : new OnBehalf(writer.getUser(), writer.getHost());
  }

  static boolean sameUser(@Nullable OnBehalf one, @Nullable OnBehalf other) {
    return one != null && other != null && one.user.equals(other.user);
  }

  /** With null, a revalidator uses all of its own rights. */
  static void ask(RuleContext context, Object request, @Nullable OnBehalf reader) {
    context.askRevalidator(
        request, reader == null ? null : reader.user, reader == null ? null : reader.host);
  }
}
