package dev.chunkwatch.console.pages;

import dev.chunkwatch.queries.listing.Freshness;
import dev.chunkwatch.queries.listing.SystemHealth;
import dev.chunkwatch.schemas.Units;
import java.time.Instant;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;

/** What surrounds a page: the head, the navigation, and warnings on how far it can be trusted. */
public final class PageLayout {
  /** Nothing runs or loads but what we put in the page ourselves. */
  private static final String OWN_CONTENT =
      "default-src 'none'; style-src %s; script-src %s; img-src data:; base-uri 'none'"
          .formatted(InlineAsset.STYLE.source(), InlineAsset.SCRIPT.source());

  /** The content security policy of the console's answers. */
  public static final String POLICY =
      OWN_CONTENT + "; connect-src 'self'; form-action 'self'; frame-ancestors 'none'";

  private static final Html LOGO =
      Html.of(
          """
          <svg class='logo' viewBox='0 0 20 20' aria-hidden='true'>\
          <path d='M0 0h9v9H0zM11 0h9v9h-9zM0 11h9v9H0z'/><circle cx='15.5' cy='15.5' r='4.5'/></svg>\
          """);

  private static final Html THEME =
      Html.of("<button type='button' id='theme' title='Light or dark (t)'>Theme</button>");

  private static final Html DIALOGS =
      Html.of(
          """
          <dialog id='acknowledge' aria-labelledby='acknowledge-title'><form>
          <h2 id='acknowledge-title'>Acknowledge</h2>
          <p class='faint'>The alert goes on firing, and shows that you have it in hand.</p>
          <label>Your name <input name='by' required maxlength='100'></label>
          <label>Note <input name='note' maxlength='1000' autocomplete='off'></label>
          <p role='alert' class='error'></p>
          <footer><button type='button' data-close>Cancel</button>
          <button class='primary'>Acknowledge</button></footer></form></dialog>
          <dialog id='keys' aria-labelledby='keys-title'><h2 id='keys-title'>Keys</h2><dl class='facts'>
          <dt><kbd>1</kbd> to <kbd>5</kbd></dt><dd>Overview, alerts, jobs, targets, health</dd>
          <dt><kbd>/</kbd></dt><dd>Search</dd>
          <dt><kbd>j</kbd> <kbd>k</kbd></dt><dd>Next and previous row; <kbd>Enter</kbd> opens it</dd>
          <dt><kbd>n</kbd> <kbd>p</kbd></dt><dd>Next and previous page</dd>
          <dt><kbd>t</kbd></dt><dd>Light or dark</dd></dl>
          <footer><button type='button' data-close>Close</button></footer></dialog>
          <p id='toast' role='status'></p>
          """);

  /** The parts of the console, in the order of the navigation. */
  enum Section {
    OVERVIEW("Overview", "/"),
    ALERTS("Alerts", "/alerts"),
    JOBS("Jobs", "/jobs"),
    TARGETS("Targets", "/targets"),
    HEALTH("Health", "/health");

    final String title;
    final String path;

    Section(String title, String path) {
      this.title = title;
      this.path = path;
    }
  }

  /** What a page has of its own. */
  public record Content(Section section, String title, Html body) {}

  private PageLayout() {}

  public static String around(Content content, Freshness freshness, SystemHealth health) {
    boolean loading = freshness.asOf() == null;
    Html body =
        Html.of(
            """
            <a class='skip' href='#main'>Skip to the content</a>
            <header class='top'><a class='brand' href='/'>{}Chunkwatch</a><nav>{}</nav>
            <form action='/targets' role='search'><input id='search' type='search' name='q' \
            placeholder='Search targets' aria-label='Search targets'></form>
            <span id='freshness' data-live>{}</span>{}
            <button type='button' data-open='keys' title='Keys (?)' aria-label='Keys'>?</button></header>
            <p id='offline' class='banner' role='alert' hidden></p>
            <div id='warnings' data-live role='status'>{}</div>
            <main id='main' data-live>{}</main>{}
            """,
            LOGO,
            Stream.of(Section.values()).map(section -> tab(section, content.section())),
            Parts.badge(freshness.state()),
            THEME,
            warnings(freshness, health),
            // Half of the topics would show alerts that resolved long ago, or none at all.
            loading
                ? Parts.empty("Reading the topics. This page fills by itself.")
                : content.body(),
            DIALOGS);
    return document(content.title(), Html.NONE, body);
  }

  /** A page that talks to no server, and brings its own policy. */
  static String alone(String title, String subtitle, Html main) {
    return document(
        title,
        Html.of("<meta http-equiv='Content-Security-Policy' content='{}'>", OWN_CONTENT),
        Html.of(
            """
            <header class='top'><span class='brand'>{}Chunkwatch</span>\
            <span class='faint grow'>{}</span>{}</header>
            <main id='main'>{}</main><p id='toast' role='status'></p>
            """,
            LOGO,
            subtitle,
            THEME,
            main));
  }

  public static String signIn() {
    return alone(
        "Token needed",
        "",
        Html.of(
            """
            <section class='card message'><h1>This console asks for its token</h1>
            <p>Open the link that <code>chunkwatch up</code> printed, or paste the token here. It is in
            <code>console.token</code> in the data folder, or in the console's <code>--token-file</code>.</p>
            <form class='filters' id='sign-in'><input type='password' name='token' aria-label='Token' \
            placeholder='Token' required autofocus><button class='primary'>Open</button></form></section>
            """));
  }

  public static Content error(String title, String reason) {
    return new Content(
        Section.OVERVIEW,
        title,
        Html.of(
            """
            <section class='card message' id='error'><h1>{}</h1><p>{}</p>
            <p><a href='/'>Back to the overview</a></p></section>
            """,
            title,
            reason.substring(0, 1).toUpperCase(Locale.ROOT) + reason.substring(1) + "."));
  }

  private static Html tab(Section section, Section current) {
    return Html.of(
        "<a href='{}' aria-current='{}'>{}</a>",
        section.path,
        section == current ? "page" : "false",
        section.title);
  }

  private static Html warnings(Freshness freshness, SystemHealth health) {
    Instant asOf = freshness.asOf();
    String why = Objects.requireNonNullElse(freshness.problem(), "the console has fallen behind");
    String warning = null;
    if (asOf == null) {
      warning = freshness.problem() == null ? null : "Nothing to show yet: " + why + ".";
    } else if (freshness.state() == Freshness.State.STALE) {
      warning = "This is how things stood at %s: %s.".formatted(Parts.date(asOf), why);
    } else if (health.monitoring() == SystemHealth.State.LOST) {
      warning =
          "No monitor reports on %d of %d partitions, so recent faults may be missing here."
              .formatted(health.unattended().size(), health.partitions());
    } else if (health.monitoring() == SystemHealth.State.BEHIND) {
      warning = "The monitor is %d s behind, and so is this page.".formatted(health.lagSeconds());
    }
    return Html.of(
        "{}{}",
        Html.of("<p class='banner'>{}</p>", warning).onlyIf(warning != null),
        Html.of(
                "<p class='banner mild'>For want of memory this console has let go of {}, the oldest"
                    + " and calmest first. The commands still see them.</p>",
                Units.count(freshness.dropped(), "record"))
            .onlyIf(freshness.dropped() > 0));
  }

  private static String document(String title, Html head, Html body) {
    return Html.of(
            """
            <!doctype html>
            <html lang='en'><head><meta charset='utf-8'>{}
            <meta name='viewport' content='width=device-width, initial-scale=1'>
            <title>{} · Chunkwatch</title>
            <link rel='icon' href='data:image/svg+xml,%3Csvg xmlns="http://www.w3.org/2000/svg" \
            viewBox="0 0 20 20" fill="%232f6fde"%3E%3Cpath d="M0 0h9v9H0zM11 0h9v9h-9zM0 11h9v9H0z"/%3E%3C/svg%3E'>
            <style>{}</style><script>{}</script></head>
            <body>{}</body></html>
            """,
            head, title, Html.of(InlineAsset.STYLE), Html.of(InlineAsset.SCRIPT), body)
        .toString();
  }
}
