package dev.chunkwatch.console.pages;

import static dev.chunkwatch.console.pages.Parts.card;
import static dev.chunkwatch.console.pages.Parts.note;
import static dev.chunkwatch.console.pages.Parts.number;
import static dev.chunkwatch.console.pages.Parts.tile;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.console.timeline.TimelineView;
import dev.chunkwatch.queries.listing.ListingSnapshot;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.replay.story.AlertComparison;
import dev.chunkwatch.streams.replay.story.Story;
import dev.chunkwatch.streams.replay.story.TargetStory;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A post-mortem as one page that needs nothing else, for a ticket. */
public final class PostMortemPage {
  private static final int MAX_ALERTS = 30;
  private static final int MAX_TARGETS = 12;
  private static final int MAX_DIFFERENCES = 100;

  private final Story story;
  private final TimelineView timeline;
  private final Map<String, List<Alert>> alertsByKey;

  private PostMortemPage(Story story) {
    this.story = story;
    timeline = TimelineView.of(story, story.end());
    alertsByKey = story.alerts().stream().collect(Collectors.groupingBy(Alert::getKey));
  }

  public static String of(Story story) {
    String title = "Post-mortem of " + story.selection().subject();
    String period = Parts.date(story.start()) + " to " + Parts.date(story.end());
    return PageLayout.alone(title, period, new PostMortemPage(story).body(title));
  }

  public static boolean isStartOfOne(String text) {
    return text.startsWith("<!doctype html>") && text.contains(" · Chunkwatch</title>");
  }

  private Html body(String title) {
    List<Alert> alerts =
        story.alerts().stream()
            .sorted(Comparator.comparing(Alert::getSeverity).reversed())
            .limit(MAX_ALERTS)
            .toList();
    List<TargetStory> targets =
        story.targets().shown().stream()
            .sorted(Comparator.comparing(this::isCalm))
            .limit(MAX_TARGETS)
            .toList();
    return Html.of(
        "<h1>{}</h1>{}{}{}{}{}{}{}",
        title,
        figures(),
        story.comparison() == null ? Html.NONE : comparison(story.comparison()),
        HistoryCards.timeline(timeline, Html.NONE),
        card(
            "alerts",
            "Alerts",
            part(alerts.size(), story.alerts().size()),
            alerts.isEmpty() ? Parts.empty("No alert fired.") : AlertCards.ON_PAPER.of(alerts)),
        IntStream.range(0, targets.size()).mapToObj(at -> target(at, targets.get(at))),
        card(
                "more",
                "And " + Units.count(story.targets().total() - targets.size(), "more target"),
                Html.NONE)
            .onlyIf(story.targets().total() > targets.size()),
        card("story", "The story in words", HistoryCards.happenings(timeline)));
  }

  private Html figures() {
    long critical =
        story.alerts().stream().filter(alert -> alert.getSeverity() == Severity.CRITICAL).count();
    long firing = story.alerts().stream().filter(ListingSnapshot::fires).count();
    long lost =
        story.targets().shown().stream()
            .flatMap(target -> target.losses().shown().stream())
            .filter(loss -> !loss.feared())
            .mapToLong(TargetStory.Loss::bytes)
            .sum();
    boolean whole =
        story.targets().omitted() == 0
            && story.targets().shown().stream().allMatch(target -> target.losses().omitted() == 0);
    return Parts.tiles(
        tile(
            "Alerts",
            number(story.alerts().size()),
            number(critical) + " critical; " + number(firing) + " firing at the end",
            critical > 0 ? "critical" : ""),
        tile("Writers", number(story.lanes().total()), "", ""),
        tile("Targets", number(story.targets().total()), "", ""),
        tile(
            "Never flushed",
            Units.bytes(lost),
            whole ? "by writers that are gone" : "at least, by writers that are gone",
            lost > 0 ? "warning" : ""));
  }

  private Html target(int number, TargetStory target) {
    Verdict verdict = target.verdict();
    UnflushedChart picture =
        new UnflushedChart(
            TimelineView.Flushing.of(target), new TimeAxis(timeline.start(), timeline.end()));
    return card(
        "target-" + number,
        Parts.fileName(target.key().path()),
        Parts.path(target.key().path()),
        Html.of(
            "{}{}{}",
            target.losses().shown().stream().map(loss -> note(loss.why())),
            picture.draw().onlyIf(!picture.isFlat()),
            verdict != null
                ? VerdictCards.of(verdict, alertsOf(target))
                : note(
                    target.removed() ? "It was deleted or renamed away." : "It got no verdict.")));
  }

  private List<Alert> alertsOf(TargetStory target) {
    return alertsByKey.getOrDefault(target.key().toString(), List.of());
  }

  private boolean isCalm(TargetStory target) {
    Verdict verdict = target.verdict();
    return target.losses().total() == 0
        && (verdict == null || verdict.getOutcome() == Outcome.INTACT)
        && alertsOf(target).isEmpty();
  }

  private static Html part(int shown, int all) {
    return Html.of("<span class='faint'>the worst {} of {}</span>", shown, number(all))
        .onlyIf(shown < all);
  }

  private static Html comparison(AlertComparison comparison) {
    List<AlertComparison.Difference> all = comparison.differences();
    return card(
        "comparison",
        "Under other settings",
        Html.of(
            "{}{}{}",
            comparison.settings().stream()
                .map(
                    change ->
                        note(
                            Html.of(
                                "This page shows what <code>{}={}</code> would have given; it was {}.",
                                change.key(),
                                change.tried(),
                                Objects.requireNonNullElse(change.recorded(), "not recorded")))),
            all.isEmpty()
                ? note("No alert would have differed.")
                : Parts.table(
                    Html.of("<th>Alert<th>Target<th>As recorded<th>With these settings"),
                    all.stream().limit(MAX_DIFFERENCES).map(PostMortemPage::difference)),
            note("And " + Units.count(all.size() - MAX_DIFFERENCES, "more difference") + ".")
                .onlyIf(all.size() > MAX_DIFFERENCES)));
  }

  private static Html difference(AlertComparison.Difference difference) {
    return Html.of(
        "<tr><td>{}<td>{}<td>{}<td>{}",
        difference.kind(),
        difference.path() == null ? Html.NONE : Parts.path(difference.path()),
        firing(difference.recorded()),
        firing(difference.tried()));
  }

  private static String firing(AlertComparison.@Nullable Firing firing) {
    return firing == null
        ? "none"
        : "%s at %s%s"
            .formatted(
                AlertJson.word(firing.severity()),
                Parts.date(firing.first()),
                firing.count() > 1 ? ", " + Units.count(firing.count(), "time") : "");
  }
}
