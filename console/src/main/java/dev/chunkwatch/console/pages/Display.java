package dev.chunkwatch.console.pages;

import dev.chunkwatch.console.timeline.Loaded;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Units;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Formats single values in the same way on every page. */
final class Display {
  private static final DateTimeFormatter DATE =
      DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss 'UTC'").withZone(ZoneOffset.UTC);

  private Display() {}

  static @Nullable Html jobLink(@Nullable JobId job) {
    return job == null
        ? null
        : new View().with("href", Links.job(job)).with("name", job.name()).render("parts/job-link");
  }

  /** The folder is faint, so that the file's name stands out. */
  static @Nullable Html path(@Nullable String path) {
    return path == null
        ? null
        : new View()
            .with("folder", path.substring(0, path.lastIndexOf('/') + 1))
            .with("file", fileName(path))
            .render("parts/path");
  }

  static String fileName(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  /** Such as "5 min ago", with the date as a tooltip. */
  static Html ago(Instant time) {
    Duration age = Duration.between(time, Instant.now());
    return new View()
        .with("time", time)
        .with("date", date(time))
        .with("age", age.toHours() < 48 ? Units.duration(age) : Units.count(age.toDays(), "day"))
        .render("parts/ago");
  }

  static String date(Instant time) {
    return DATE.format(time);
  }

  static String number(long count) {
    return String.format(Locale.ROOT, "%,d", count);
  }

  /** Such as "3 more writers". Null, which skips a template's section, if there are none. */
  static @Nullable String countIfAny(long count, String noun) {
    return count > 0 ? Units.count(count, noun) : null;
  }

  /** What a page says in place of something that is not loaded. */
  static String pending(Loaded<?> loaded, String what) {
    return loaded.problem() == null
        ? "Reading the " + what + "…"
        : "The %s could not be read: %s.".formatted(what, loaded.problem());
  }
}
