package dev.chunkwatch.cli.jobs;

import dev.chunkwatch.avro.Silence;
import dev.chunkwatch.cli.config.DurationOption;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.queries.access.Viewer;
import dev.chunkwatch.queries.alerts.SilenceQueries;
import dev.chunkwatch.schemas.AcknowledgementLimits;
import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.schemas.JobQuery;
import dev.chunkwatch.schemas.MonotonicClock;
import dev.chunkwatch.schemas.Units;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** Makes, lists and ends silences. */
@Command(
    name = "silence",
    description = {
      "Holds back notifications of the alerts that match all given filters, for a time.",
      "Those that still fire at its end are then sent. With no flags it lists the silences.",
      "Exit status 3 means that the monitor did not answer in time."
    },
    sortOptions = false)
public final class SilenceCommand implements Callable<Integer> {
  private static final int PENDING = 3;
  private static final Duration MAX_LENGTH = Duration.ofDays(366);
  private static final int MAX_FILTER_LENGTH = 4096;

  @Option(
      names = "--for",
      paramLabel = "DURATION",
      converter = DurationOption.WithUnit.class,
      description = "How long it lasts, such as 30m or 4h; at most 366d.")
  private @Nullable Duration length;

  @Option(
      names = "--user",
      paramLabel = "NAME",
      description = "Only this user's alerts. Default: all that you can see.")
  private @Nullable String user;

  @Option(
      names = "--job",
      paramLabel = "NAME",
      description = "Only this job's, or those of a scheduler's job or task such as 700_1.")
  private @Nullable String job;

  @Option(
      names = "--path",
      paramLabel = "PATH",
      description = "Only this target's, or this folder's.")
  private @Nullable String path;

  @Option(names = "--host", paramLabel = "NAME", description = "Only this host's.")
  private @Nullable String host;

  @Option(names = "--kind", paramLabel = "KIND", description = "Only this kind.")
  private @Nullable String kind;

  @Option(names = "--note", paramLabel = "TEXT", description = "What others should know.")
  private @Nullable String note;

  @Option(names = "--list", description = "List the silences in force.")
  private boolean list;

  @Option(
      names = "--end",
      paramLabel = "ID",
      arity = "1..*",
      description = "End these silences now.")
  private List<String> ending = new ArrayList<>();

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      converter = DurationOption.class,
      description = "How long to wait. Default: 60s.")
  private Duration timeout = Duration.ofSeconds(60);

  @Option(names = "--json", description = "Print a line of JSON per silence.")
  private boolean json;

  private final String caller = System.getProperty("user.name");

  @Override
  public Integer call() throws IOException, InterruptedException {
    checkFlags();
    SilencePrinter printer = new SilencePrinter(Terminal.standardOutput(), json);
    try (Connection kafka = Connection.open();
        SilenceQueries silences = new SilenceQueries(kafka.records())) {
      if (length == null && ending.isEmpty()) {
        printer.print(silences.active());
        return 0;
      }
      List<Silence> changed =
          length == null ? ended(silences.active()) : List.of(create(length, kafka.viewer()));
      boolean published = silences.publish(changed, MonotonicClock.after(timeout));
      printer.print(changed);
      FilterHints.warnOfUnknown(kafka.records(), new JobQuery(job, user, null));
      if (!published) {
        Terminal.say(
            "Kafka has the request, but no monitor has applied it within "
                + Units.duration(timeout));
      }
      return published ? 0 : PENDING;
    }
  }

  private void checkFlags() {
    List<String> filters = Stream.of(user, job, path, host, kind).filter(Objects::nonNull).toList();
    boolean creates = length != null || note != null || !filters.isEmpty();
    if (Stream.of(creates, list, !ending.isEmpty()).filter(given -> given).count() > 1) {
      throw new Refusal("give only one of --list, --end, and --for with its filters");
    } else if (creates && length == null) {
      throw new Refusal("a silence must end; say when with --for, such as --for 2h");
    } else if (length != null && (length.isZero() || length.compareTo(MAX_LENGTH) > 0)) {
      throw new Refusal("--for must be above 0 and at most 366d");
    } else if (filters.stream()
        .anyMatch(text -> text.isEmpty() || text.length() > MAX_FILTER_LENGTH)) {
      throw new Refusal("a filter has 1 to " + MAX_FILTER_LENGTH + " characters");
    } else if (kind != null && !AlertKind.ids().contains(kind)) {
      throw new Refusal(
          "--kind '%s' is none of %s".formatted(kind, String.join(", ", AlertKind.ids())));
    } else if (note != null && note.length() > AcknowledgementLimits.MAX_NOTE_LENGTH) {
      throw new Refusal(
          "a note has at most " + AcknowledgementLimits.MAX_NOTE_LENGTH + " characters");
    }
  }

  private Silence create(Duration time, Optional<Viewer> viewer) throws IOException {
    String self = viewer.filter(one -> !one.operator()).map(Viewer::user).orElse(null);
    return Silence.newBuilder()
        .setId(UUID.randomUUID().toString().substring(0, 8))
        .setBy(caller)
        .setNote(Objects.toString(note, ""))
        .setUntil(Instant.now().plus(time).truncatedTo(ChronoUnit.MILLIS))
        .setUser(user == null ? self : user)
        .setJob(job)
        .setPath(path == null ? null : CapturedPath.of(Path.of(path)).toString())
        .setHost(host)
        .setKind(kind)
        .build();
  }

  private List<Silence> ended(List<Silence> active) {
    for (String id : ending) {
      if (active.stream().noneMatch(silence -> silence.getId().equals(id))) {
        throw new Refusal("no silence in force has the id '" + id + "'; see chunkwatch silence");
      }
    }
    return active.stream()
        .filter(silence -> ending.contains(silence.getId()))
        .map(silence -> SilenceQueries.ended(silence, caller))
        .toList();
  }
}
