package dev.chunkwatch.cli.stack;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import dev.chunkwatch.cli.config.ClientFile;
import dev.chunkwatch.cli.config.Environment;
import dev.chunkwatch.cli.terminal.Refusal;
import dev.chunkwatch.journal.ProcessStat;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.Topics;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import org.apache.kafka.clients.CommonClientConfigs;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.streams.StreamsConfig;

/**
 * The embedded stack's owner-only folder.
 *
 * <pre>
 * kafka/, state/     the broker's log and the monitor's state
 * kept/              old events that a firing alert or a running job still needs
 * history.properties the limits on size and age, and what they have dropped
 * queries/           the stack's index, and the socket on which it answers commands
 * console-N/         the same for each console command
 * ingested/          how far each recording has been shipped
 * on-alert.started   the commands that alerts --follow has started
 * client.properties  an ordinary Kafka client file
 * console.token      what the console asks for
 * stack.properties   what is kept across restarts: format version, secret, ports, topic prefix
 * stack.pid          the live stack, once it is ready
 * stack.lock         held by the live stack
 * start.lock         held by whoever starts or stops a stack
 * users.lock         shared by all who use the stack, so that it knows when it is idle
 * stack.log          the output of a stack in the background
 * </pre>
 */
public record DataFolder(Path path) {
  static final String QUERIES = "queries";

  private static final String VERSION = "1";

  /** What is kept from one start of a stack to the next. A port is 0 before the first start. */
  record StackProperties(String secret, int kafkaPort, int httpPort, String topicPrefix) {}

  /** A stack that is ready. */
  record LiveStack(ProcessHandle process, boolean background) {}

  /** This process's data folder, which is created if it is missing. */
  public static DataFolder prepare() throws IOException {
    Path path = Environment.dataFolder();
    try {
      if (!Files.isDirectory(path)) {
        Files.createDirectories(
            path,
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
      }
    } catch (IOException e) {
      throw new Refusal(
          "cannot make the data folder " + path + "; set CHUNKWATCH_DATA to another", e);
    }
    return new DataFolder(path);
  }

  public Path clientFile() {
    return path.resolve("client.properties");
  }

  public Path tokenFile() {
    return path.resolve("console.token");
  }

  /** Where a command looks for a query service: the stack's folder, then the first console's. */
  public List<Path> queryFolders() {
    return List.of(path.resolve(QUERIES), path.resolve("console-1"));
  }

  Path log() {
    return path.resolve("stack.log");
  }

  /** Opens a lock file; closing the channel releases any lock. */
  FileChannel lockFile(String name) throws IOException {
    return FileChannel.open(path.resolve(name + ".lock"), CREATE, READ, WRITE);
  }

  /** A folder inside that only the owner can enter, even if others can enter this one. */
  Path privateFolder(String name) throws IOException {
    Path folder = Files.createDirectories(path.resolve(name));
    return Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx------"));
  }

  StackProperties readProperties() throws IOException {
    Properties stored = read("stack.properties");
    if (stored.isEmpty()) {
      byte[] secret = new byte[24];
      new SecureRandom().nextBytes(secret);
      return new StackProperties(HexFormat.of().formatHex(secret), 0, 0, Topics.DEFAULT.prefix());
    }
    if (!VERSION.equals(stored.getProperty("version"))) {
      throw new Refusal(
          path
              + " was made by a newer Chunkwatch; upgrade, or set CHUNKWATCH_DATA to another folder");
    }
    return new StackProperties(
        stored.getProperty("secret"),
        Integer.parseInt(stored.getProperty("kafka.port")),
        Integer.parseInt(stored.getProperty("http.port")),
        stored.getProperty("topics.prefix"));
  }

  void writeProperties(StackProperties stored) throws IOException {
    write(
        path.resolve("stack.properties"),
        "version=%s\nsecret=%s\nkafka.port=%d\nhttp.port=%d\ntopics.prefix=%s\n"
            .formatted(
                VERSION,
                stored.secret(),
                stored.kafkaPort(),
                stored.httpPort(),
                stored.topicPrefix()));
    write(clientFile(), EmbeddedBroker.clientProperties(stored.kafkaPort(), stored.secret()));
  }

  /** How to reach the stack that was started last. */
  public KafkaCluster cluster() throws IOException {
    return new KafkaCluster(
        ClientFile.read(clientFile()), new Topics(readProperties().topicPrefix()), path);
  }

  /**
   * The same for the stack's own monitor and revalidator. They start while the broker is still
   * loading its coordinators, and would wait 100 ms after each of several refusals. Later they are
   * mostly idle, and should then make few requests.
   */
  KafkaCluster ownCluster() throws IOException {
    Map<String, String> client = new HashMap<>(ClientFile.read(clientFile()));
    client.put(CommonClientConfigs.RETRY_BACKOFF_MS_CONFIG, "5");
    client.put(CommonClientConfigs.HEARTBEAT_INTERVAL_MS_CONFIG, "2500");
    client.put(StreamsConfig.mainConsumerPrefix(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG), "5000");
    return new KafkaCluster(client, new Topics(readProperties().topicPrefix()));
  }

  Optional<LiveStack> live() throws IOException {
    Properties live = read("stack.pid");
    long pid = Long.parseLong(live.getProperty("pid", "0"));
    if (pid == 0 || !identity(pid).equals(live.getProperty("identity"))) {
      return Optional.empty();
    }
    boolean background = Boolean.parseBoolean(live.getProperty("background"));
    return ProcessHandle.of(pid).map(process -> new LiveStack(process, background));
  }

  /** Says that this process is the live stack. */
  void announce(boolean background) throws IOException {
    long pid = ProcessHandle.current().pid();
    write(
        path.resolve("stack.pid"),
        "pid=%d\nidentity=%s\nbackground=%s\n".formatted(pid, identity(pid), background));
  }

  void withdraw() throws IOException {
    Files.deleteIfExists(path.resolve("stack.pid"));
  }

  /** Differs for a later process with the same pid; empty if there is none. */
  private static String identity(long pid) throws IOException {
    String boot = ProcessStat.bootId();
    return ProcessStat.of(pid)
        .filter(stat -> !stat.zombie())
        .map(stat -> boot + "/" + stat.startTicks())
        .orElse("");
  }

  private Properties read(String name) throws IOException {
    Properties properties = new Properties();
    try (var in = Files.newBufferedReader(path.resolve(name))) {
      properties.load(in);
    } catch (NoSuchFileException e) {
      return new Properties();
    }
    return properties;
  }

  /** Replaces the file atomically. It is owner-only, as a temporary file is. */
  private void write(Path file, String text) throws IOException {
    Path draft = Files.writeString(Files.createTempFile(path, "draft", ""), text);
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }
}
