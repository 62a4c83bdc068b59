package dev.chunkwatch.console.pages;

import static dev.chunkwatch.console.pages.Display.countIfAny;
import static dev.chunkwatch.console.pages.Display.number;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.console.timeline.TimelineView;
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

/** A replay's story as one self-contained page, to attach to a ticket. */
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
    String period = Display.date(story.start()) + " to " + Display.date(story.end());
    return PageLayout.standalone(title, period, new PostMortemPage(story).body(title));
  }

  /** Whether a file that begins with this text is a page that Chunkwatch wrote. */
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
            .sorted(
                Comparator.comparing(target -> target.isHealthy() && alertsOf(target).isEmpty()))
            .limit(MAX_TARGETS)
            .toList();
    return figures()
        .with("title", title)
        .with("comparison", story.comparison() == null ? null : comparison(story.comparison()))
        .with("timeline", TimelineCard.exported(timeline))
        .with("alertsShown", alerts.size() < story.alerts().size() ? alerts.size() : null)
        .with("alerts", AlertCards.EXPORTED.of(alerts))
        .with(
            "targets", IntStream.range(0, targets.size()).mapToObj(i -> target(i, targets.get(i))))
        .with("moreTargets", countIfAny(story.targets().total() - targets.size(), "more target"))
        .with("entries", TimelineCard.entries(timeline))
        .render("post-mortem");
  }

  private View figures() {
    long critical =
        story.alerts().stream().filter(alert -> alert.getSeverity() == Severity.CRITICAL).count();
    long firing =
        story.alerts().stream().filter(alert -> alert.getState() == AlertState.FIRING).count();
    long lost =
        story.targets().shown().stream()
            .flatMap(target -> target.losses().shown().stream())
            .filter(loss -> !loss.feared())
            .mapToLong(TargetStory.Loss::bytes)
            .sum();
    boolean allLossesCounted =
        story.targets().omitted() == 0
            && story.targets().shown().stream().allMatch(target -> target.losses().omitted() == 0);
    return new View()
        .with("alertCount", number(story.alerts().size()))
        .with("anyCritical", critical > 0)
        .with("critical", number(critical))
        .with("firing", number(firing))
        .with("writerCount", number(story.lanes().total()))
        .with("targetCount", number(story.targets().total()))
        .with("anyLost", lost > 0)
        .with("lost", Units.bytes(lost))
        .with("allLossesCounted", allLossesCounted);
  }

  private View target(int number, TargetStory target) {
    Verdict verdict = target.verdict();
    UnflushedChart chart = new UnflushedChart(TimelineView.Flushing.of(target), timeline);
    return new View()
        .with("number", number)
        .with("name", Display.fileName(target.key().path()))
        .with("path", Display.path(target.key().path()))
        .with("losses", target.losses().shown().stream().map(TargetStory.Loss::why))
        .with("chart", chart.isFlat() ? null : chart.draw())
        .with("verdict", verdict == null ? null : VerdictDetails.of(verdict, alertsOf(target)))
        .with("removed", target.removed());
  }

  private List<Alert> alertsOf(TargetStory target) {
    return alertsByKey.getOrDefault(target.key().toString(), List.of());
  }

  private static View comparison(AlertComparison comparison) {
    List<AlertComparison.Difference> all = comparison.differences();
    return new View()
        .with("settings", comparison.settings().stream().map(PostMortemPage::setting))
        .with("differs", !all.isEmpty())
        .with("differences", all.stream().limit(MAX_DIFFERENCES).map(PostMortemPage::difference))
        .with("moreDifferences", countIfAny(all.size() - MAX_DIFFERENCES, "more difference"));
  }

  private static View setting(AlertComparison.Change change) {
    return new View()
        .with("key", change.key())
        .with("tried", change.tried())
        .with("recorded", Objects.requireNonNullElse(change.recorded(), "not recorded"));
  }

  private static View difference(AlertComparison.Difference difference) {
    return new View()
        .with("kind", difference.kind())
        .with("path", Display.path(difference.path()))
        .with("recorded", describe(difference.recorded()))
        .with("tried", describe(difference.tried()));
  }

  private static String describe(AlertComparison.@Nullable Firing firing) {
    return firing == null
        ? "none"
        : "%s at %s%s"
            .formatted(
                AlertJson.word(firing.severity()),
                Display.date(firing.first()),
                firing.count() > 1 ? ", " + Units.count(firing.count(), "time") : "");
  }
}
