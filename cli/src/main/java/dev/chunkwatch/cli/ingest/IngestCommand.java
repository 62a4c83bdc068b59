package dev.chunkwatch.cli.ingest;

import static dev.chunkwatch.cli.terminal.Terminal.say;

import dev.chunkwatch.agent.ingest.RecordingIngester;
import dev.chunkwatch.cli.config.SettingOptions;
import dev.chunkwatch.cli.jobs.AlertActions;
import dev.chunkwatch.cli.jobs.AlertFollower;
import dev.chunkwatch.cli.jobs.AlertResponder;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.cli.stack.DataFolder;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.cli.terminal.Terminal;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.MonotonicClock;
import dev.chunkwatch.schemas.Settings;
import dev.chunkwatch.schemas.Shell;
import dev.chunkwatch.schemas.Units;
import dev.chunkwatch.streams.projection.node.NodeLiveness;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Ships the recordings that {@code run --record} left in a shared folder. */
@Command(
    name = "ingest",
    description = {
      "Ships what run --record left in a shared folder, while the job runs or long after.",
      "Doing it twice changes nothing."
    },
    sortOptions = false)
public final class IngestCommand implements Callable<Integer> {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(500);

  /** Long enough to tell a recording that has stopped from one that is between two writes. */
  private static final Duration GROWTH_TIMEOUT = Duration.ofSeconds(6);

  private static final Duration MONITOR_TIMEOUT = Duration.ofSeconds(60);

  @Parameters(
      paramLabel = "DIR",
      arity = "1..*",
      description = "The folder. Give several at once if their jobs wrote the same files.")
  private List<Path> folders;

  @Option(names = "--follow", description = "Go on as the records grow, until interrupted.")
  private boolean follow;

  @Mixin private AlertActions actions = new AlertActions();
  @Mixin private SettingOptions options;

  private final Map<JobId, Long> eventsByJob =
      new ConcurrentSkipListMap<>(Comparator.comparing(JobId::toString));
  private final CountDownLatch stopping = new CountDownLatch(1);
  private boolean incomplete;

  @Override
  public Integer call() throws IOException, InterruptedException {
    Settings settings = options.load();
    Duration timeout = settings.get(NodeLiveness.AFTER);
    folders.forEach(this::check);
    try (AlertResponder responder = actions.open();
        Connection kafka = Connection.open(settings);
        AlertFollower unused = followAlerts(kafka, responder)) {
      String topicId = new EventsTopicAdmin(kafka.cluster()).id();
      Path bookmarks = DataFolder.prepare().path().resolve("ingested").resolve(topicId);
      try (RecordingIngester ingest =
          new RecordingIngester(
              folders, bookmarks, timeout, kafka::reconnect, new ProgressPrinter(kafka))) {
        if (follow) {
          follow(ingest);
        } else {
          shipOnce(ingest);
          new EventsTopicAdmin(kafka.cluster()).awaitMonitors(MONITOR_TIMEOUT);
          summarise();
        }
      } catch (ExecutionException | KafkaException e) {
        throw Connection.unreachable(kafka.cluster(), e);
      }
    }
    return incomplete ? Refusal.STATUS : 0;
  }

  private void check(Path folder) {
    if (Files.exists(folder) && !Files.isDirectory(folder)) {
      throw new Refusal(folder + " is not a folder; give the one that run --record was given");
    } else if (!Files.exists(folder) && !follow) {
      throw new Refusal(folder + ": no such folder; give the one that run --record was given");
    } else if (!Files.exists(folder)) {
      say(folder + " is not there yet; waiting for a job to record to it");
    }
  }

  private @Nullable AlertFollower followAlerts(Connection kafka, AlertResponder responder) {
    return actions.isEmpty()
        ? null
        : AlertFollower.fromNow(
            kafka,
            alert -> JobId.of(alert).filter(eventsByJob::containsKey).isPresent(),
            responder);
  }

  private void shipOnce(RecordingIngester ingest)
      throws IOException, ExecutionException, InterruptedException {
    boolean all = ingest.catchUp();
    Instant limit = MonotonicClock.after(GROWTH_TIMEOUT);
    while ((!all && !MonotonicClock.hasPassed(limit)) || ingest.hasPausedRecording()) {
      TimeUnit.MILLISECONDS.sleep(POLL_INTERVAL.toMillis());
      all = ingest.catchUp();
    }
    if (ingest.found() == 0 && !incomplete) {
      throw new Refusal(
          "there is no record in " + folders.get(0) + "; run --record makes one as its job starts");
    }
    ingest.checkpoint(true);
    if (!all) {
      say("a job is still being recorded; ingest again when it has ended, or pass --follow");
    }
  }

  private void follow(RecordingIngester ingest)
      throws IOException, ExecutionException, InterruptedException {
    CountDownLatch stopped = new CountDownLatch(1);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> stop(stopped), "stop"));
    try {
      boolean stuck = false;
      do {
        try {
          ingest.catchUp();
          ingest.checkpoint(false);
          stuck = false;
        } catch (ExecutionException | KafkaException e) {
          if (!stuck) {
            say("Kafka takes no events, so they wait in their records: " + e.getMessage());
          }
          stuck = true;
        }
      } while (!stopping.await(POLL_INTERVAL.toMillis(), TimeUnit.MILLISECONDS));
      ingest.checkpoint(true);
    } finally {
      stopped.countDown();
    }
  }

  private void stop(CountDownLatch stopped) {
    stopping.countDown();
    try {
      if (!stopped.await(GROWTH_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
        say("stopped half-way; the next ingest goes on from there");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void summarise() {
    Terminal out = Terminal.standardOutput();
    eventsByJob.forEach(
        (job, events) ->
            out.line(
                Terminal.escape(
                    "job %s: %s; see chunkwatch status --wait --job %s"
                        .formatted(
                            job.name(), Units.count(events, "event"), Shell.quote(job.name())))));
    if (eventsByJob.isEmpty()) {
      out.line("Nothing new.");
    }
  }

  private final class ProgressPrinter implements RecordingIngester.Listener {
    private final Connection kafka;

    ProgressPrinter(Connection kafka) {
      this.kafka = kafka;
    }

    @Override
    public void sending(JobId job, int events) {
      if (follow && !eventsByJob.containsKey(job)) {
        Terminal.standardOutput().line(Terminal.escape("following job " + job.name()));
      }
      eventsByJob.merge(job, (long) events, Long::sum);
    }

    @Override
    public void problem(Path recording, String what, boolean fatal) {
      incomplete |= fatal;
      say(recording + ": " + what);
    }

    @Override
    public void awaitMonitor() throws InterruptedException {
      new EventsTopicAdmin(kafka.cluster()).awaitMonitors(MONITOR_TIMEOUT);
    }
  }
}
