package dev.chunkwatch.cli.roles;

import dev.chunkwatch.cli.config.Configuration;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.kafka.Connection;
import dev.chunkwatch.journal.ProcessStat;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.revalidator.queue.DaemonPools;
import dev.chunkwatch.revalidator.site.SiteRevalidator;
import dev.chunkwatch.schemas.MonotonicClock;
import dev.chunkwatch.schemas.Setting;
import dev.chunkwatch.schemas.Settings;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs the site agent's re-reading, and starts it anew when the Kafka client file changes. */
final class SiteReading implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SiteReading.class);
  private static final Duration CLIENT_FILE_INTERVAL = Duration.ofSeconds(10);
  private static final Duration JOIN_WAIT = Duration.ofSeconds(5);

  private final Connection connection;
  private final List<String> child;
  private final ScheduledExecutorService timer = DaemonPools.timer("chunkwatch-client-file");
  private KafkaCluster cluster;
  private SiteRevalidator revalidator;

  private SiteReading(Settings settings) throws IOException, InterruptedException {
    child = childCommand(settings);
    connection = Connection.openForAgent(settings);
    cluster = connection.cluster();
    revalidator = new SiteRevalidator(cluster, ProcessStat.hostName(), child);
  }

  /** Waits a little for Kafka, since revalidators pass nothing on to an agent that it never saw. */
  @SuppressWarnings("FutureReturnValueIgnored") // The task logs its failures.
  static SiteReading start(Settings settings) throws IOException, InterruptedException {
    SiteReading reading = new SiteReading(settings);
    Runtime.getRuntime().addShutdownHook(new Thread(reading::close, "site-reading"));
    Instant deadline = MonotonicClock.after(JOIN_WAIT);
    while (!reading.revalidator.isReady() && !MonotonicClock.hasPassed(deadline)) {
      TimeUnit.MILLISECONDS.sleep(50);
    }
    long seconds = CLIENT_FILE_INTERVAL.toSeconds();
    reading.timer.scheduleWithFixedDelay(
        reading::followClientFile, seconds, seconds, TimeUnit.SECONDS);
    return reading;
  }

  /** The child gets only the settings for reading, since others may be secret. */
  private static List<String> childCommand(Settings settings) {
    List<String> words = new ArrayList<>(List.of(Environment.launcher(), ReadForAgentCommand.NAME));
    for (Setting<?> setting :
        List.of(Configuration.THREADS, Configuration.READ_RATE, Configuration.ROOTS)) {
      String value = settings.given().get(setting.key());
      if (value != null) {
        words.add("--set=" + setting.key() + "=" + value);
      }
    }
    return words;
  }

  private synchronized void followClientFile() {
    try {
      KafkaCluster now = connection.reconnect();
      if (!now.equals(cluster) && !timer.isShutdown()) {
        revalidator.close();
        revalidator = new SiteRevalidator(now, ProcessStat.hostName(), child);
        cluster = now;
      }
    } catch (IOException | RuntimeException e) {
      LOG.warn("cannot use the Kafka client file for re-reading: {}", e.getMessage());
    }
  }

  @Override
  public synchronized void close() {
    if (!timer.isShutdown()) {
      timer.shutdown();
      revalidator.close();
    }
  }
}
