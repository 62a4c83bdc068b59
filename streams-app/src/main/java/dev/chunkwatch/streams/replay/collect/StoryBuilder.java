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
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.engine.AlertMoves;
import dev.chunkwatch.streams.engine.EngineOutput;
import dev.chunkwatch.streams.engine.Projection;
import dev.chunkwatch.streams.engine.Publisher;
import dev.chunkwatch.streams.engine.PublisherContext;
import dev.chunkwatch.streams.engine.Reactions;
import dev.chunkwatch.streams.engine.Rule;
import dev.chunkwatch.streams.engine.RuleContext;
import dev.chunkwatch.streams.engine.WriterEvent;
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

/** Observes the events and alerts of a replay, and builds its {@link Story}. */
public final class StoryBuilder {
  static final int MAX_TARGETS = 200;

  /** The kinds whose critical alerts mean a loss that no single event shows. */
  private static final Set<AlertKind> LOSSES =
      Set.of(
          AlertKind.CONTENT_MISMATCH,
          AlertKind.DECODE_FAILED,
          AlertKind.INCOMPLETE_OUTPUT,
          AlertKind.OVERWRITTEN,
          AlertKind.WRITE_CONFLICT,
          AlertKind.WRITE_FAILED);

  private final ReplaySelection selection;
  private final List<String> notes;
  private final WriterRegistry writers;
  private final TimelineBuilder timeline;
  private final TargetListener targets;
  private final AlertCollector alerts;

  /** Each writer's id with an entry's text, to skip what an agent reports twice. */
  private final Set<List<Object>> reported = new HashSet<>();

  /** The alerts that left with a renamed target while the current record was handled. */
  private final List<Alert> released = new ArrayList<>();

  public StoryBuilder(ReplaySelection selection, ReplaySource.Scope scope) {
    this.selection = selection;
    notes = scope.notes();
    writers = new WriterRegistry(selection);
    timeline = new TimelineBuilder(selection, scope.keys());
    targets = new TargetListener(selection, writers, timeline);
    alerts = new AlertCollector(selection);
  }

  /** The given rules, with this builder's observers before and after them. */
  public List<Rule> observing(List<Rule> observed) {
    List<Rule> rules = new ArrayList<>();
    rules.add((Projection) reactions -> targets.beforeRules(reactions.of(Key.Kind.TARGET)));
    rules.addAll(observed);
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

  /** Builds the story. {@code readUntil} is the time of the last record. */
  public Story build(Instant readUntil, @Nullable AlertComparison comparison) {
    List<WriterLane> lanes = writers.lanesByImportance();
    Excerpt<TimelineEntry> entries = timeline.build(lanes);
    NavigableSet<Instant> times = new TreeSet<>();
    entries.shown().forEach(entry -> times.add(entry.at()));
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
        entries,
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
        .on(AlertMoves.Released.class, (context, it) -> released.add(it.alert()));
    onDrop(reactions.of(Key.Kind.TARGET));
    Reactions<PublisherContext>.ForKind job = reactions.of(Key.Kind.JOB);
    job.on(NodeChange.class, this::nodeChange);
    onDrop(job);
    on(job, WriterStart.class, (event, actor) -> {});
    on(job, WriterEnd.class, (event, actor) -> actor.end(event));
    on(job, RunStart.class, (event, actor) -> actor.isRunCommand = true);
    if (selection.path() == null) {
      on(job, RunStart.class, this::runStart);
      on(job, RunEnd.class, this::runEnd);
      on(
          job,
          WriteFailure.class,
          (event, actor) ->
              fail(
                  event,
                  actor,
                  TargetListener.describeFailure(event.body(), event.body().getPath())));
    }
  }

  private void onDrop(Reactions<PublisherContext>.ForKind reactions) {
    on(
        reactions,
        Drop.class,
        (event, actor) -> {
          if (selection.path() == null || actor.touchedTarget) {
            fail(event, actor, "had events dropped, because " + event.body().getCause());
          }
        });
  }

  private <B> void on(
      Reactions<PublisherContext>.ForKind reactions,
      Class<B> type,
      BiConsumer<WriterEvent<B>, WriterLaneBuilder> handler) {
    reactions.onEvent(
        type,
        (context, event) -> {
          if (selection.covers(event.writer())) {
            handler.accept(event, writers.register(event));
          }
        });
  }

  private void runStart(WriterEvent<RunStart> event, WriterLaneBuilder actor) {
    Long limit = event.body().getDeadlineMillis();
    int attempt = actor.writer.getAttempt();
    String action =
        "began a run"
            + (attempt > 1 ? ", as attempt " + attempt : "")
            + (limit == null
                ? ""
                : ", with %s to go".formatted(Units.duration(Duration.ofMillis(limit))));
    timeline.add(actor, event.nanos(), Kind.RUN, false, null, action);
  }

  private void runEnd(WriterEvent<RunEnd> event, WriterLaneBuilder actor) {
    Integer status = event.body().getStatus();
    String action =
        status == null ? "was killed with its run" : "ended its run with status " + status;
    if (reported.add(List.of(actor.writer.getId(), action))) {
      timeline.add(actor, event.nanos(), Kind.RUN, status == null || status != 0, null, action);
    }
  }

  private void fail(WriterEvent<?> event, WriterLaneBuilder actor, String action) {
    if (reported.add(List.of(actor.writer.getId(), action))) {
      timeline.add(actor, event.nanos(), Kind.FAILURE, true, null, action);
    }
  }

  private void nodeChange(RuleContext context, NodeChange change) {
    String sentence = change.getLost() ? "The node %s counts as lost." : "The node %s is back.";
    writers
        .applyNodeChange(change)
        .map(sentence::formatted)
        .ifPresent(
            text -> timeline.add(context.timestamp(), Kind.NODE, change.getLost(), null, text));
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
            (key, builder) -> {
              byPath.getOrDefault(key.path(), List.of()).stream()
                  .filter(alert -> isLoss(alert, key))
                  .forEach(
                      a ->
                          builder.addLoss(
                              new TargetStory.Loss(a.getFiredAt(), 0, a.getSummary(), false)));
              builder.build().ifPresent(all::add);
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

  /** Also compares hosts, since at a node-local path each host has a target of its own. */
  private static boolean isLoss(Alert alert, Key target) {
    return alert.getSeverity() == Severity.CRITICAL
        && AlertKind.of(alert).filter(LOSSES::contains).isPresent()
        && (target.host() == null
            || alert.getHost() == null
            || alert.getHost().equals(target.host()));
  }
}
