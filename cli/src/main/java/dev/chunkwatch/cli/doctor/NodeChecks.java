package dev.chunkwatch.cli.doctor;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.agent.Agent;
import dev.chunkwatch.agent.site.SiteAgent;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.journal.Spool;
import dev.chunkwatch.kafka.EventLog;
import dev.chunkwatch.queries.access.Viewer;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.queries.records.RecordStream;
import dev.chunkwatch.queries.site.SiteClient;
import dev.chunkwatch.schemas.Units;
import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Checks what a job needs from this node. */
final class NodeChecks {
  private static final String LIBRARY = "libchunkwatch.so";

  /** What one writer's journal can grow to while Kafka is unreachable. */
  private static final long MIN_SPOOL_BYTES = 128 << 20;

  private static final String NETWORK_FILE_SYSTEMS =
      "nfs.*|lustre|gpfs|beegfs|ceph|cifs|smb.*|panfs|wekafs|fuse\\..*";
  private static final String SPOOL_ADVICE = "; set CHUNKWATCH_SPOOL to a local folder of your own";

  private NodeChecks() {}

  /**
   * Checks that capture works: a shell writes an HDF5 signature, with a spool that no agent serves.
   */
  static Diagnosis preload() throws IOException, InterruptedException {
    Path library = Path.of(System.getProperty("chunkwatch.home"), "libexec", LIBRARY);
    if (!Files.isReadable(library)) {
      return Diagnosis.failed(library + " is missing; reinstall Chunkwatch");
    }
    Path trial = Files.createTempDirectory("chunkwatch-doctor");
    try {
      Spool spool = new Spool(trial.resolve("spool"));
      spool.prepare();
      // Give the library by a relative path, since the loader splits a path at spaces.
      ProcessBuilder writer =
          new ProcessBuilder("sh", "-c", "printf '\\211HDF\\r\\n\\032\\n' >\"$0\"", trial + "/a.h5")
              .directory(library.resolveSibling("").toFile())
              .redirectErrorStream(true);
      writer
          .environment()
          .putAll(
              Map.of("LD_PRELOAD", "./" + LIBRARY, "CHUNKWATCH_SPOOL", spool.folder().toString()));
      Process process = writer.start();
      String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
      if (process.waitFor() != 0 || !output.isEmpty() || spool.journals().isEmpty()) {
        return Diagnosis.failed(
            "a writer under %s left no journal%s; build it for this node, on a mount without noexec"
                .formatted(library, output.isEmpty() ? "" : " (" + output + ")"));
      }
      return Diagnosis.ok("a writer under " + library + " left a journal");
    } finally {
      deleteTree(trial);
    }
  }

  static void deleteTree(Path folder) throws IOException {
    try (Stream<Path> files = Files.walk(folder)) {
      files.sorted(Comparator.reverseOrder()).forEach(file -> file.toFile().delete());
    }
  }

  /** Checks that the site's agent answers, and can read the event log and the alerts. */
  static Diagnosis siteAgent(SiteClient agent) {
    Viewer viewer = agent.viewer();
    try (EventLog log = agent.eventLog();
        RecordStream alerts = agent.open(AlertQueries.query("doctor", null), alert -> {})) {
      log.extent(0);
      alerts.catchUp();
    }
    return Diagnosis.ok(
        "the site's agent reaches Kafka, and shows %s %s"
            .formatted(viewer.user(), viewer.operator() ? "all users' jobs" : "their own jobs"));
  }

  static Diagnosis spool() throws IOException {
    Spool spool = Environment.spool().whole();
    Path folder = spool.folder();
    Optional<Path> site = Environment.site();
    if (site.isPresent() && !SiteAgent.serves(site.get())) {
      return Diagnosis.failed(
          "no agent serves %s; have an administrator start chunkwatch-site".formatted(site.get()));
    } else if (site.isPresent() && !Files.isDirectory(folder)) {
      return Diagnosis.ok("the site's agent makes " + folder + " for your first run");
    }
    try {
      spool.prepare();
      Files.delete(Files.createTempFile(folder, "doctor", ""));
    } catch (IOException e) {
      String why = String.valueOf(e.getMessage());
      return Diagnosis.failed(
          why.contains("CHUNKWATCH_SPOOL") ? why : "cannot write in " + folder + SPOOL_ADVICE);
    }
    FileStore disk = Files.getFileStore(folder);
    String free = Units.bytes(disk.getUsableSpace());
    if (disk.type().matches(NETWORK_FILE_SYSTEMS)) {
      return Diagnosis.warning(
          "%s is on %s, whose stalls would be the job's%s"
              .formatted(folder, disk.type(), SPOOL_ADVICE));
    }
    if (disk.getUsableSpace() < MIN_SPOOL_BYTES) {
      return Diagnosis.warning(
          "%s has only %s free, so an outage would soon drop events%s"
              .formatted(folder, free, SPOOL_ADVICE));
    }
    for (Spool one : spool.shippable()) {
      int waiting = one.journals().size();
      if (waiting > 0 && site.isEmpty() && Agent.of(one).isEmpty()) {
        return Diagnosis.warning(
            "%s holds %s and has no agent; the next run starts one, as does chunkwatch agent"
                .formatted(one.folder(), Units.count(waiting, "journal")));
      }
    }
    return Diagnosis.ok("%s is on %s, with %s free".formatted(folder, disk.type(), free));
  }
}
