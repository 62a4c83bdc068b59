package dev.chunkwatch.console.pages;

import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Units;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The small things that all pages are made of. */
final class Parts {
  private static final DateTimeFormatter DATE =
      DateTimeFormatter.ofPattern("yyyy-MM-dd HH:mm:ss 'UTC'").withZone(ZoneOffset.UTC);

  private Parts() {}

  /** The style sheet has a colour for each word. */
  static Html badge(Enum<?> state) {
    String word = AlertJson.word(state);
    return Html.of("<span class='badge {}'>{}</span>", word, word);
  }

  static Html severity(@Nullable Severity severity) {
    return severity == null ? Html.of("<span class='faint'>none</span>") : badge(severity);
  }

  static Html card(String id, String title, Html aside, Html body) {
    return Html.of(
        "<section class='card' id='{}'><header><h2>{}</h2>{}</header>{}</section>",
        id,
        title,
        aside,
        body);
  }

  static Html card(String id, String title, Html body) {
    return card(id, title, Html.NONE, body);
  }

  static Html tile(String label, Object figure, Object detail, String tone) {
    return Html.of(
        "<div class='tile {}'><span>{}</span><strong>{}</strong><small>{}</small></div>",
        tone,
        label,
        figure,
        detail);
  }

  static Html riskTile(long bytes) {
    String tone = bytes > 0 ? "warning" : "";
    return tile("Bytes at risk", Units.bytes(bytes), "that no flush has made reachable", tone);
  }

  static Html tiles(Html... tiles) {
    return Html.of("<div class='tiles' id='figures'>{}</div>", Stream.of(tiles));
  }

  static Html table(Html headings, Stream<Html> rows) {
    return Html.of(
        "<div class='scroll'><table><thead><tr>{}</tr></thead><tbody>{}</tbody></table></div>",
        headings,
        rows);
  }

  static Html empty(Object text) {
    return Html.of("<p class='empty'>{}</p>", text);
  }

  static Html note(Object text) {
    return Html.of("<p class='note'>{}</p>", text);
  }

  static Html link(String address, Object text) {
    return Html.of("<a href='{}'>{}</a>", address, text);
  }

  static Html jobLink(@Nullable JobId job) {
    return job == null ? Html.NONE : link(Links.job(job), job.name());
  }

  /** The folder is faint, so that the name stands out. */
  static Html path(String path) {
    int name = path.lastIndexOf('/') + 1;
    return Html.of(
        "<span class='path'><span class='faint'>{}</span>{}</span>",
        path.substring(0, name),
        path.substring(name));
  }

  static String fileName(String path) {
    return path.substring(path.lastIndexOf('/') + 1);
  }

  static Html command(String line) {
    return Html.of(
        "<div class='command'><code>{}</code><button type='button' data-copy>Copy</button></div>",
        Html.exactly(line));
  }

  static Html ago(Instant time) {
    Duration age = Duration.between(time, Instant.now());
    String text = age.toHours() < 48 ? Units.duration(age) : Units.count(age.toDays(), "day");
    return Html.of("<time datetime='{}' title='{}'>{} ago</time>", time, date(time), text);
  }

  static String date(Instant time) {
    return DATE.format(time);
  }

  static String number(long count) {
    return String.format(Locale.ROOT, "%,d", count);
  }
}
