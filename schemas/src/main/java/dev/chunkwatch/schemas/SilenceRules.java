package dev.chunkwatch.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Silence;
import java.time.Instant;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** What a {@link Silence} applies to, and what identifies it. */
public final class SilenceRules {
  private SilenceRules() {}

  /** Its key in the log and the silences topic. With the user in it, none replaces another's. */
  public static Key key(Silence silence) {
    return new Key(
        Key.Kind.SILENCE, silence.getId() + "\t" + Objects.toString(silence.getUser(), ""));
  }

  /** Twelve hexadecimal digits that stand for its key. */
  public static String shortName(Silence silence) {
    String hash = UUID.nameUUIDFromBytes(key(silence).name().getBytes(UTF_8)).toString();
    return hash.substring(hash.lastIndexOf('-') + 1);
  }

  public static boolean isActive(Silence silence, Instant now) {
    return now.isBefore(silence.getUntil());
  }

  public static boolean matches(Silence silence, Alert alert) {
    return allows(silence.getUser(), alert.getUser())
        && (allows(silence.getJob(), alert.getJob())
            || SchedulerId.parse(silence.getJob()).filter(id -> id.names(alert)).isPresent())
        && allows(silence.getHost(), alert.getHost())
        && allows(silence.getKind(), alert.getKind())
        && contains(silence.getPath(), alert.getPath());
  }

  private static boolean allows(@Nullable String wanted, @Nullable String actual) {
    return wanted == null || wanted.equals(actual);
  }

  private static boolean contains(@Nullable String folder, @Nullable String path) {
    return folder == null
        || (path != null && (path + "/").startsWith(folder.endsWith("/") ? folder : folder + "/"));
  }
}
