package dev.chunkwatch.cli.replay;

import dev.chunkwatch.cli.config.Configuration;
import dev.chunkwatch.cli.jobs.CapturedPath;
import dev.chunkwatch.cli.jobs.JobOptions;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.queries.history.JobRecords;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.status.JobLookup;
import dev.chunkwatch.queries.status.JobView;
import dev.chunkwatch.schemas.AlertJson;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.schemas.TimeParser;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.replay.Replayer;
import dev.chunkwatch.streams.replay.source.KafkaLog;
import dev.chunkwatch.streams.replay.source.NoHistoryException;
import dev.chunkwatch.streams.replay.source.ReplaySelection;
import dev.chunkwatch.streams.replay.story.Story;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The {@code replay} command: prints a post-mortem from the event log or from an exported file. */
@Command(
    name = "replay",
    description = {
      "Runs the recorded events of a job or a target through the rules again, and tells the story.",
      "It publishes nothing, and derives the alerts that the live run raised."
    },
    sortOptions = false)
public final class ReplayCommand implements Callable<Integer> {
  @Option(names = "--job", paramLabel = "NAME", description = "The job's name.")
  private @Nullable String job;

  @Mixin private JobOptions choice = new JobOptions();

  @Option(
      names = "--path",
      paramLabel = "PATH",
      description = "A file, a store, or a folder of them. It need not exist any more.")
  private @Nullable Path path;

  @Option(
      names = "--since",
      paramLabel = "TIME",
      description = "Leave out what is earlier: a date, a time, or an age such as 2h.")
  private @Nullable String since;

  @Option(
      names = "--until",
      paramLabel = "TIME",
      description = "Stop here, with the alerts as they were then.")
  private @Nullable String until;

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description = "Try another threshold, and compare with the recorded one. May be repeated.")
  private List<String> assignments = new ArrayList<>();

  @Option(names = "--json", description = "Print a line of JSON per derived alert.")
  private boolean json;

  @Option(
      names = "--html",
      paramLabel = "FILE",
      description = "Also write the story as one self-contained page, for a ticket.")
  private @Nullable Path html;

  @Option(
      names = "--export",
      paramLabel = "FILE",
      description = "Also keep the history in a new Avro container file.")
  private @Nullable Path export;

  @Option(
      names = "--from",
      paramLabel = "FILE",
      description = "Read an exported history, and no broker. It needs no --job or --path.")
  private @Nullable Path from;

  @Override
  public Integer call() throws IOException, InterruptedException {
    checkFlags();
    if (html != null) {
      new PostMortemFile(html).check();
    }
    Settings settings = Configuration.load(assignments);
    Story story = replay(settings, selection(settings));
    Terminal out = Terminal.standardOutput();
    if (json) {
      story.alerts().forEach(alert -> out.line(AlertJson.format(alert)));
      story.notes().forEach(Terminal::say);
    } else {
      new StoryPrinter(out, ZoneId.systemDefault()).print(story);
    }
    if (html != null) {
      new PostMortemFile(html).write(story);
      Terminal.say("the page is in " + html);
    }
    if (export != null) {
      Terminal.say("the history is in %s (%s)".formatted(export, Units.bytes(Files.size(export))));
    }
    return 0;
  }

  private void checkFlags() {
    if (from == null && job == null && path == null) {
      throw new Refusal("replay needs --job NAME, --path PATH or --from FILE");
    } else if (export == null) {
      return;
    } else if (from != null) {
      throw new Refusal("%s is an export already; copy it, or leave --export out".formatted(from));
    } else if (Files.exists(export, LinkOption.NOFOLLOW_LINKS)) {
      throw new Refusal(export + " exists already; give --export a new name");
    }
    Path folder = Objects.requireNonNull(export.toAbsolutePath().getParent());
    if (!Files.isDirectory(folder) || !Files.isWritable(folder)) {
      throw new Refusal("cannot write %s: %s is no writable folder".formatted(export, folder));
    }
  }

  private ReplaySelection selection(Settings settings) throws IOException {
    TimeParser times = new TimeParser(Clock.system(ZoneId.systemDefault()));
    Instant first;
    Instant last;
    try {
      first = since == null ? null : times.first("--since", since);
      last = until == null ? null : times.last("--until", until);
    } catch (IllegalArgumentException e) {
      throw new Refusal(String.valueOf(e.getMessage()), e);
    }
    if (first != null && last != null && first.isAfter(last)) {
      throw new Refusal("--since %s is later than --until %s".formatted(since, until));
    }
    String real = path == null ? null : CapturedPath.of(path).toString();
    try {
      return new ReplaySelection(job, real, null, first, last, overrides(settings));
    } catch (IllegalArgumentException e) {
      throw new Refusal("--set: " + e.getMessage() + ", so it changes no replay", e);
    }
  }

  /**
   * The settings given with --set. The settings file is ignored, since the run may have had others.
   */
  private Map<String, String> overrides(Settings settings) {
    Set<String> named = assignments.stream().map(Configuration::keyOf).collect(Collectors.toSet());
    Map<String, String> overrides = new HashMap<>(settings.given());
    overrides.keySet().retainAll(named);
    overrides.remove(Configuration.TOPIC_PREFIX.key());
    return overrides;
  }

  private Story replay(Settings settings, ReplaySelection selection)
      throws IOException, InterruptedException {
    try {
      return from == null ? fromKafka(settings, selection) : fromFile(from, selection);
    } catch (NoHistoryException e) {
      throw new Refusal(String.valueOf(e.getMessage()), e);
    }
  }

  private Story fromFile(Path file, ReplaySelection selection) throws IOException {
    if (job == null) {
      return Replayer.of(file, selection);
    }
    JobLookup lookup = choice.lookup(job);
    Map<JobId, String> owners = new HashMap<>();
    Replayer.jobsIn(file).forEach(id -> owners.put(id, id.isBare() ? lookup.user() : id.user()));
    JobId meant = lookup.choose(owners).orElse(lookup.presumed());
    return Replayer.of(file, selection.ofJob(meant.toString()));
  }

  /** Replaces the job's name by its id. */
  private ReplaySelection lookUpJob(RecordSource records, ReplaySelection named) {
    if (job == null) {
      return named;
    }
    JobLookup lookup = choice.lookup(records, job);
    try (JobView view = new JobView(records, lookup)) {
      return named.ofJob(view.choose().orElse(lookup.presumed()).toString());
    }
  }

  private Story fromKafka(Settings settings, ReplaySelection named)
      throws IOException, InterruptedException {
    try (Connection kafka = Connection.open(settings)) {
      RecordSource records = kafka.records();
      try (KafkaLog log = new KafkaLog(kafka.eventLog(), new JobRecords(records)::named)) {
        ReplaySelection selection = lookUpJob(records, named);
        if (export == null) {
          return Replayer.of(log, selection);
        }
        Replayer.export(log, selection, export);
        // Replay from the new file, which also shows that it is complete.
        return Replayer.of(export, selection);
      } catch (KafkaException e) {
        throw Connection.unreachable(kafka.cluster(), e);
      }
    }
  }
}
