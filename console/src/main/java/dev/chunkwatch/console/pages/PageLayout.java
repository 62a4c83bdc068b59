package dev.chunkwatch.console.pages;

import dev.chunkwatch.queries.access.Viewer;
import dev.chunkwatch.queries.listing.Freshness;
import dev.chunkwatch.queries.listing.SystemHealth;
import java.time.Instant;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What surrounds a page: the head, the navigation, and warnings that it may be out of date. */
public final class PageLayout {
  /** Allows only our own inline style sheet and script. */
  private static final String STANDALONE_POLICY =
      "default-src 'none'; style-src %s; script-src %s; img-src data:; base-uri 'none'"
          .formatted(InlineAsset.STYLE.policySource(), InlineAsset.SCRIPT.policySource());

  /** The content security policy of the console's answers. */
  public static final String POLICY =
      STANDALONE_POLICY + "; connect-src 'self'; form-action 'self'; frame-ancestors 'none'";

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

  /** The part of a page that is its own. */
  public record Content(Section section, String title, Html body) {}

  private PageLayout() {}

  /** A whole page of the console. */
  public static String around(
      Content content, Freshness freshness, SystemHealth health, Viewer viewer) {
    Stream<Section> sections =
        Stream.of(Section.values()).filter(tab -> tab != Section.HEALTH || viewer.operator());
    Html body =
        new View()
            .with("viewer", viewer.user())
            .with("tabs", sections.map(tab -> tab(tab, content.section())))
            .with("freshness", freshness.state())
            .with("warning", warning(freshness, health))
            .with("dropped", Display.countIfAny(freshness.dropped(), "record"))
            .with("history", freshness.history().stream())
            .with("loading", freshness.asOf() == null)
            .with("main", content.body())
            .with("actions", actions())
            .render("layout/live");
    return document(content.title(), null, body);
  }

  /** A whole page that talks to no server, and carries its own content security policy. */
  static String standalone(String title, String subtitle, Html main) {
    return document(title, STANDALONE_POLICY, withoutNavigation(subtitle, main));
  }

  public static String signIn(String reason) {
    View card = new View().with("title", "Sign in").with("reason", capitalized(reason));
    return document("Sign in", null, withoutNavigation("", card.render("sign-in")));
  }

  public static Content error(String title, String reason) {
    Html body = new View().with("title", title).with("reason", capitalized(reason)).render("error");
    return new Content(Section.OVERVIEW, title, body);
  }

  private static Html withoutNavigation(String subtitle, Html main) {
    return new View().with("subtitle", subtitle).with("main", main).render("layout/standalone");
  }

  private static String capitalized(String text) {
    return text.substring(0, 1).toUpperCase(Locale.ROOT) + text.substring(1);
  }

  /** The dialogs of the buttons on an alert. */
  private static Stream<View> actions() {
    return Stream.of(
        action("Acknowledge", "The alert goes on firing, and shows that you have it in hand."),
        action(
            "Resolve", "The alert stops firing. This repairs nothing: bad output is still bad."));
  }

  private static View action(String label, String effect) {
    return new View()
        .with("action", label.toLowerCase(Locale.ROOT))
        .with("label", label)
        .with("effect", effect);
  }

  private static View tab(Section section, Section current) {
    return new View()
        .with("href", section.path)
        .with("current", section == current ? "page" : "false")
        .with("title", section.title);
  }

  private static @Nullable String warning(Freshness freshness, SystemHealth health) {
    Instant asOf = freshness.asOf();
    String why = Objects.requireNonNullElse(freshness.problem(), "the console has fallen behind");
    if (asOf == null) {
      return freshness.problem() == null ? null : "Nothing to show yet: " + why + ".";
    } else if (freshness.state() == Freshness.State.STALE) {
      return "This is how things stood at %s: %s.".formatted(Display.date(asOf), why);
    }
    return switch (health.monitoring()) {
      case LOST ->
          "No monitor reports on %d of %d partitions, so recent faults may be missing here."
              .formatted(health.unattended().size(), health.partitions());
      case BEHIND ->
          "The monitor is %d s behind, and so is this page.".formatted(health.lagSeconds());
      case WORKING, IDLE -> null;
    };
  }

  private static String document(String title, @Nullable String policy, Html body) {
    return new View()
        .with("policy", policy)
        .with("title", title)
        .with("style", InlineAsset.STYLE.html())
        .with("script", InlineAsset.SCRIPT.html())
        .with("body", body)
        .render("layout/document")
        .toString();
  }
}
