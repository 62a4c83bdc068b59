package dev.chunkwatch.cli.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.avro.Alert;
import dev.chunkwatch.avro.AlertState;
import dev.chunkwatch.avro.FileState;
import dev.chunkwatch.avro.JobRecord;
import dev.chunkwatch.avro.JobState;
import dev.chunkwatch.avro.JobTarget;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Severity;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.queries.access.QueryClient;
import dev.chunkwatch.queries.access.QueryService;
import dev.chunkwatch.queries.alerts.AlertQueries;
import dev.chunkwatch.queries.records.KafkaSource;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.records.RecordType;
import dev.chunkwatch.queries.status.GateOutcome;
import dev.chunkwatch.queries.status.GateSummary;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.JobId;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import java.util.UUID;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The index, its socket and a command's fallback to Kafka, against a real broker. */
class QueryServiceIT {
  private static final Duration TIMEOUT = Duration.ofSeconds(60);
  private static final String FILE = "target::/a.h5";
  private static final RecordQuery<FileState> THE_FILE =
      RecordQuery.of(RecordType.FILES, Set.of(FILE));
  private static final Map<String, String> CLIENT = new HashMap<>();
  private static AutoCloseable broker;

  private final KafkaCluster kafka =
      new KafkaCluster(CLIENT, new Topics(UUID.randomUUID().toString()));
  private final KafkaProducer<String, byte[]> producer = kafka.producer(Map.of("linger.ms", 0));
  private final Admin admin = kafka.admin();
  private QueryService service;
  @TempDir Path folder;

  @BeforeAll
  static void startBroker(@TempDir Path data) throws Exception {
    TestKafka.Started started = TestKafka.EMBEDDED.start(data);
    broker = started.broker();
    // A builder needs Avro to trust the generated classes, which loading the codecs sees to.
    Objects.requireNonNull(AvroCodec.FILES);
    Properties client = new Properties();
    client.load(new StringReader(started.clientFile()));
    client.forEach((key, value) -> CLIENT.put(key.toString(), value.toString()));
  }

  @AfterAll
  static void stopBroker() throws Exception {
    broker.close();
  }

  @BeforeEach
  void createTopics() throws Exception {
    create(kafka.topics().files());
    create(kafka.topics().jobs());
    create(kafka.topics().alerts());
    create(kafka.topics().silences());
    create(kafka.topics().lookups());
    create(kafka.topics().lookupAnswers());
  }

  @AfterEach
  void close() {
    if (service != null) {
      service.close();
    }
    producer.close();
    admin.close();
  }

  @Test
  void anAnswerHasEverythingCommittedBeforeItAndNoHistory() throws Exception {
    startService();

    for (long size = 1; size <= 30; size++) {
      putFile(FILE, size);
      assertThat(sizes(client(), THE_FILE)).containsExactly(size);
    }
    producer.send(new ProducerRecord<>(kafka.topics().files(), FILE, null)).get();
    assertThat(sizes(client(), THE_FILE)).isEmpty();
    assertThat(Files.getPosixFilePermissions(folder))
        .isEqualTo(PosixFilePermissions.fromString("rwx------"));
  }

  @Test
  void aCommandReadsKafkaIfThereIsNoServerOrItHasAnotherClientFile() throws Exception {
    putFile(FILE, 1);
    putFile(FILE, 2);
    assertThat(sizes(client(), THE_FILE)).containsExactly(1L, 2L);

    startService();
    Map<String, String> other = new HashMap<>(CLIENT);
    other.put("client.id", "other");
    var otherClient = new QueryClient(new KafkaCluster(other, kafka.topics()), List.of(folder));
    assertThat(sizes(otherClient, THE_FILE)).containsExactly(1L, 2L);
    assertThat(sizes(client(), THE_FILE)).containsExactly(2L);
  }

  @Test
  void aStreamGetsEveryChangeOnceEvenIfItsServerStops() throws Exception {
    putFile(FILE, 1);
    putFile(FILE, 2);
    startService();
    List<Long> seen = new ArrayList<>();

    try (var stream = client().open(THE_FILE, it -> seen.add(it.value().getBytesWritten()))) {
      stream.catchUp();
      putFile(FILE, 3);
      putFile(FILE, 4);
      stream.catchUp();
      service.close();
      putFile(FILE, 5);
      stream.catchUp();
    }

    assertThat(seen).containsExactly(2L, 3L, 4L, 5L);
  }

  @Test
  void aClosedIndexIsContinuedButNotOnOtherTopics() throws Exception {
    putFile(FILE, 1);
    putFile(FILE, 2);
    startService();
    service.close();
    // An index that was built again would lack the file.
    deleteRecords(kafka.files().partition(Topics.partitionOf(FILE, 3)), 2);
    startService();
    assertThat(sizes(client(), THE_FILE)).containsExactly(2L);

    service.close();
    admin.deleteTopics(List.of(kafka.topics().files())).all().get();
    await().atMost(TIMEOUT).ignoreExceptions().untilAsserted(() -> create(kafka.topics().files()));
    startService();
    assertThat(sizes(client(), THE_FILE)).isEmpty();
  }

  @Test
  void theIndexAndKafkaAgreeOnAlertsThatChangeTheirJobOrExpire() throws Exception {
    putAlert("expired", "a");
    putAlert("stays", "a");
    putAlert("moves", "a");
    putAlert("moves", "b");
    startService();
    assertThat(alertsOf(service.index(), "a")).containsExactly("expired", "stays");
    service.close();
    deleteRecords(kafka.alerts().partition(0), 1);
    startService();

    for (RecordSource source : List.of(service.index(), client(), new KafkaSource(kafka))) {
      assertThat(alertsOf(source, "a")).containsExactly("stays");
      assertThat(alertsOf(source, "b")).containsExactly("moves");
    }
  }

  @Test
  void inALargeTopicACommandWithNoSocketReadsOnlyWhatAnIndexNames() throws Exception {
    String deleted = keyInThePartitionOf(FILE);
    putFile(FILE, 1);
    putFile(FILE, 2);
    putFile(deleted, 7);
    for (int i = 0; i <= KafkaSource.MAX_SCANNED_RECORDS; i++) {
      var unused = producer.send(new ProducerRecord<>(kafka.topics().files(), "k" + i, null));
    }
    producer.send(new ProducerRecord<>(kafka.topics().files(), deleted, null)).get();
    var query = RecordQuery.of(RecordType.FILES, Set.of(FILE, deleted));
    List<Long> withoutIndex = new ArrayList<>();
    try (var stream = new KafkaSource(kafka).open(query, it -> withoutIndex.add(sizeIn(it)))) {
      stream.catchUp();
    }
    assertThat(withoutIndex).containsExactly(1L, 2L, 7L, null);

    startService();
    await()
        .atMost(TIMEOUT)
        .ignoreExceptions()
        .untilAsserted(() -> assertThat(sizes(new KafkaSource(kafka), query)).containsExactly(2L));
    List<Long> seen = new ArrayList<>();
    try (var stream = new KafkaSource(kafka).open(query, it -> seen.add(sizeIn(it)))) {
      stream.catchUp();
      service.close();
      putFile(FILE, 3);
      stream.catchUp();
    }
    assertThat(seen).containsExactly(2L, 3L);
  }

  @Test
  void aWrongGuessOfWhenAFileChangedCostsOnlyTime() throws Exception {
    Instant now = Instant.now();
    putFile(FILE, 1, now.minusSeconds(200));
    putFile(FILE, 2, now.minusSeconds(100));
    var source = new KafkaSource(kafka);

    var right = new RecordQuery<>(RecordType.FILES, Set.of(FILE), now.minusSeconds(150));
    assertThat(sizes(source, right)).containsExactly(2L);
    var wrong = new RecordQuery<>(RecordType.FILES, Set.of(FILE), now);
    assertThat(sizes(source, wrong)).containsExactly(1L, 2L);
  }

  @Test
  void aGateThatPassesIsUnsureOnceItsIndexCannotFollowKafka() throws Exception {
    JobState state = JobState.newBuilder().setActiveRuns(0).setFirstOffset(0).build();
    putJob("job", state);
    putJob(Topics.jobTargetKey("job", FILE), new JobTarget(FILE, true, Instant.now(), null));
    putFile(FILE, 1);
    startService();
    JobId job = JobId.parse("job");
    assertThat(GateSummary.of(service.index(), job, true).outcome()).isEqualTo(GateOutcome.PASSED);
    assertThat(GateSummary.of(service.index(), job, false).outcome()).isEqualTo(GateOutcome.UNSURE);

    admin.deleteTopics(List.of(kafka.topics().alerts())).all().get();
    await().atMost(TIMEOUT).until(() -> service.index().progress().problem() != null);

    assertThat(GateSummary.of(service.index(), job, true).outcome()).isEqualTo(GateOutcome.UNSURE);
    assertThatThrownBy(() -> alertsOf(client(), "job")).isInstanceOf(QueryException.class);
  }

  private static Long sizeIn(TopicRecord<FileState> record) {
    return record.value() == null ? null : Long.valueOf(record.value().getBytesWritten());
  }

  private static String keyInThePartitionOf(String key) {
    return IntStream.iterate(0, i -> i + 1)
        .mapToObj(i -> key + i)
        .filter(other -> Topics.partitionOf(other, 3) == Topics.partitionOf(key, 3))
        .findFirst()
        .orElseThrow();
  }

  private void startService() {
    service = new QueryService(kafka, folder, null).start();
    await().atMost(TIMEOUT).until(() -> service.index().progress().asOf() != null);
  }

  private RecordSource client() {
    return new QueryClient(kafka, List.of(folder));
  }

  /** Every state that a source delivers. Kafka has the older ones too, and an index does not. */
  private static List<Long> sizes(RecordSource source, RecordQuery<FileState> query) {
    List<Long> sizes = new ArrayList<>();
    try (var stream = source.open(query, record -> sizes.add(record.value().getBytesWritten()))) {
      stream.catchUp();
    }
    return sizes;
  }

  private static List<String> alertsOf(RecordSource source, String job) {
    try (var alerts =
        new AlertQueries(source)
            .open(AlertQueries.query(job, null), alert -> job.equals(alert.getJob()))) {
      return alerts.keys();
    }
  }

  private void create(String topic) throws Exception {
    int partitions = topic.equals(kafka.topics().files()) ? 3 : 1;
    admin.createTopics(List.of(new NewTopic(topic, partitions, (short) 1))).all().get();
  }

  private void deleteRecords(TopicPartition partition, long before) throws Exception {
    admin.deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(before))).all().get();
  }

  private void putFile(String key, long size) throws Exception {
    putFile(key, size, Instant.now());
  }

  private void putFile(String key, long size, Instant time) throws Exception {
    String path = Key.parse(key).path();
    Verdict verdict =
        Verdict.newBuilder()
            .setRequest("")
            .setPath(path)
            .setFormat("hdf5")
            .setOutcome(Outcome.INTACT)
            .setCheckedAt(time)
            .build();
    var state =
        new FileState(
            path, null, "job", 0, false, size, 0L, verdict, List.of(), time, null, List.of(), null,
            null, null, 0L, null);
    byte[] value = kafka.files().encode(state);
    producer
        .send(new ProducerRecord<>(kafka.topics().files(), null, time.toEpochMilli(), key, value))
        .get();
  }

  private void putJob(String key, Object body) throws Exception {
    producer.send(kafka.jobs().record(key, new JobRecord(body))).get();
  }

  private void putAlert(String id, String job) throws Exception {
    Alert alert =
        Alert.newBuilder()
            .setId(id)
            .setKind("missing-close")
            .setSeverity(Severity.CRITICAL)
            .setState(AlertState.FIRING)
            .setJob(job)
            .setSummary("")
            .setAdvice("")
            .setEvidence("{}")
            .setIncident("incident")
            .setFiredAt(Instant.EPOCH)
            .setUpdatedAt(Instant.EPOCH)
            .build();
    producer.send(kafka.alerts().record(id, alert)).get();
  }
}
