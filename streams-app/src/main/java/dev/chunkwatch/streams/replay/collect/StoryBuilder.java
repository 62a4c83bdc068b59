package dev.chunkwatch.streams.replay.collect;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.Drop;
import dev.chunkwatch.avro.NodeChange;
import dev.chunkwatch.avro.RunEnd;
import dev.chunkwatch.avro.RunStart;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.WriteFailure;
import dev.chunkwatch.avro.WriterEnd;
import dev.chunkwatch.avro.WriterStart;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.FiringAlerts;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.Publisher;
import dev.chunkwatch.streams.engine.PublisherContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.WriterEvent;
import dev.chunkwatch.streams.replay.ReplayEngines;
import dev.chunkwatch.streams.replay.source.ReplaySelection;
import dev.chunkwatch.streams.replay.source.ReplaySource;
import dev.chunkwatch.streams.replay.story.AlertComparison;
import dev.chunkwatch.streams.replay.story.Excerpt;
import dev.chunkwatch.streams.replay.story.Story;
import dev.chunkwatch.streams.replay.story.TargetStory;
import dev.chunkwatch.streams.replay.story.TimelineEntry;
import dev.chunkwatch.streams.replay.story.TimelineEntry.Kind;
import dev.chunkwatch.streams.replay.story.WriterLane;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Listens in on the rules, and makes a {@link Story} of what it hears. */
public final class StoryBuilder {
  static final int MAX_TARGETS = 200;

  /** The critical alerts that tell of a loss which no event shows by itself. */
  private static final Set<String> LOSSES =
      Set.of(
          "content-mismatch",
          "decode-failed",
          "incomplete-output",
          "overwritten",
          "write-conflict",
          "write-failed");

  private final ReplaySelection selection;
  private final List<String> notes;
  private final WriterRegistry writers;
  private final TimelineBuilder timeline;
  private final TargetListener targets;
  private final AlertCollector alerts;

  /** Writers' ids with what was said of each, since the agent's observations can come twice. */
  private final Set<List<Object>> reported = new HashSet<>();

  /** The alerts that left with a renamed target, in the step whose outputs are yet to be heard. */
  private final List<Alert> released = new ArrayList<>();

  public StoryBuilder(ReplaySelection selection, ReplaySource.Scope scope) {
    this.selection = selection;
    notes = scope.notes();
    writers = new WriterRegistry(selection);
    timeline = new TimelineBuilder(selection, scope.keys());
    targets = new TargetListener(selection, writers, timeline);
    alerts = new AlertCollector(selection);
  }

  /** The rules, between two that change nothing. */
  public List<Rule> rules() {
    List<Rule> rules = new ArrayList<>();
    rules.add((Projection) reactions -> targets.beforeRules(reactions.of(Key.Kind.TARGET)));
    rules.addAll(ReplayEngines.RULES);
    rules.add((Publisher) this::afterRules);
    return rules;
  }

  public AlertCollector alerts() {
    return alerts;
  }

  public void addOutputs(List<EngineOutput> outputs) {
    for (EngineOutput output : outputs) {
      if (output instanceof EngineOutput.AlertChange change && alerts.add(change.alert())) {
        addAlertEntry(change.alert());
      }
    }
    released.forEach(alerts::release);
    released.clear();
  }

  /** Ends the story. {@code readUntil} is the time of the history's last record. */
  public Story build(Instant readUntil, @Nullable AlertComparison comparison) {
    List<WriterLane> lanes = writers.lanesByImportance();
    Excerpt<TimelineEntry> happenings = timeline.build(lanes);
    NavigableSet<Instant> times = new TreeSet<>();
    happenings.shown().forEach(happening -> times.add(happening.at()));
    for (WriterLane lane : lanes) {
      times.add(selection.isTooEarly(lane.start()) ? selection.since() : lane.start());
      times.add(Objects.requireNonNullElse(lane.end(), readUntil));
    }
    if (times.isEmpty()) {
      times.add(readUntil);
    }
    return new Story(
        selection,
        times.first(),
        times.last(),
        WriterRegistry.excerpt(lanes),
        targetStories(),
        happenings,
        alerts.latest(),
        alerts.changes(),
        comparison,
        notes);
  }

  private void afterRules(Reactions<PublisherContext> reactions) {
    targets.afterRules(reactions.of(Key.Kind.TARGET));
    reactions.of(Key.Kind.TARGET).on(NodeChange.class, this::nodeChange);
    reactions
        .of(Key.Kind.TARGET)
        .on(FiringAlerts.Released.class, (step, it) -> released.add(it.alert()));
    onDrop(reactions.of(Key.Kind.TARGET));
    Reactions<PublisherContext>.ForKind job = reactions.of(Key.Kind.JOB);
    job.on(NodeChange.class, this::nodeChange);
    onDrop(job);
    on(job, WriterStart.class, (act, who) -> {});
    on(job, WriterEnd.class, (act, who) -> who.end(act));
    on(job, RunStart.class, (act, who) -> who.isRunCommand = true);
    if (selection.path() == null) {
      on(job, RunStart.class, this::runStart);
      on(job, RunEnd.class, this::runEnd);
      on(
          job,
          WriteFailure.class,
          (act, who) ->
              fail(act, who, TargetListener.describeFailure(act.body(), act.body().getPath())));
    }
  }

  private void onDrop(Reactions<PublisherContext>.ForKind of) {
    on(
        of,
        Drop.class,
        (act, who) -> {
          if (selection.path() == null || who.touchedTarget) {
            fail(act, who, "had events dropped, because " + act.body().getCause());
          }
        });
  }

  private <B> void on(
      Reactions<PublisherContext>.ForKind of,
      Class<B> type,
      BiConsumer<WriterEvent<B>, WriterLaneBuilder> handler) {
    of.onEvent(
        type,
        (step, act) -> {
          if (selection.covers(act.writer())) {
            handler.accept(act, writers.register(act));
          }
        });
  }

  private void runStart(WriterEvent<RunStart> act, WriterLaneBuilder who) {
    Long limit = act.body().getDeadlineMillis();
    int attempt = who.writer.getAttempt();
    String deed =
        "began a run"
            + (attempt > 1 ? ", as attempt " + attempt : "")
            + (limit == null
                ? ""
                : ", with %s to go".formatted(Units.duration(Duration.ofMillis(limit))));
    timeline.add(who, act.nanos(), Kind.RUN, false, null, deed);
  }

  private void runEnd(WriterEvent<RunEnd> act, WriterLaneBuilder who) {
    Integer status = act.body().getStatus();
    String deed =
        status == null ? "was killed with its run" : "ended its run with status " + status;
    if (reported.add(List.of(who.writer.getId(), deed))) {
      timeline.add(who, act.nanos(), Kind.RUN, status == null || status != 0, null, deed);
    }
  }

  private void fail(WriterEvent<?> act, WriterLaneBuilder who, String deed) {
    if (reported.add(List.of(who.writer.getId(), deed))) {
      timeline.add(who, act.nanos(), Kind.FAILURE, true, null, deed);
    }
  }

  private void nodeChange(RuleContext step, NodeChange change) {
    String sentence = change.getLost() ? "The node %s counts as lost." : "The node %s is back.";
    writers
        .applyNodeChange(change)
        .map(sentence::formatted)
        .ifPresent(text -> timeline.add(step.timestamp(), Kind.NODE, change.getLost(), null, text));
  }

  private void addAlertEntry(Alert alert) {
    boolean firing = alert.getState() == AlertState.FIRING;
    String sentence =
        "The alert %s%s %s."
            .formatted(
                alert.getKind(),
                alert.getPath() == null ? "" : " on " + timeline.displayName(alert.getPath()),
                firing ? "fired, as " + AlertJson.word(alert.getSeverity()) : "resolved");
    boolean trouble = firing && alert.getSeverity() != Severity.INFO;
    timeline.add(alert.getUpdatedAt(), Kind.ALERT, trouble, alert.getPath(), sentence);
  }

  private Excerpt<TargetStory> targetStories() {
    Map<String, List<Alert>> byPath =
        alerts.latest().stream()
            .filter(alert -> alert.getPath() != null)
            .collect(Collectors.groupingBy(Alert::getPath));
    List<TargetStory> all = new ArrayList<>();
    targets
        .targets()
        .forEach(
            (key, trail) -> {
              byPath.getOrDefault(key.path(), List.of()).stream()
                  .filter(alert -> isLoss(alert, key))
                  .forEach(
                      a ->
                          trail.addLoss(
                              new TargetStory.Loss(a.getFiredAt(), 0, a.getSummary(), false)));
              trail.build().ifPresent(all::add);
            });
    Comparator<TargetStory> byName =
        Comparator.comparing((TargetStory target) -> target.key().path())
            .thenComparing(target -> target.key().name());
    List<TargetStory> shown =
        all.stream()
            .sorted(
                Comparator.comparing((TargetStory target) -> target.losses().total() == 0)
                    .thenComparing(target -> !byPath.containsKey(target.key().path()))
                    .thenComparing(byName))
            .limit(MAX_TARGETS)
            .sorted(byName)
            .toList();
    return new Excerpt<>(shown, all.size() - shown.size());
  }

  /** Each host has a target of its own at a node-local path. */
  private static boolean isLoss(Alert alert, Key target) {
    return alert.getSeverity() == Severity.CRITICAL
        && LOSSES.contains(alert.getKind())
        && (target.host() == null
            || alert.getHost() == null
            || alert.getHost().equals(target.host()));
  }
}
