package dev.chunkwatch.cli.revalidator;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.avro.Census;
import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.ChunkRequest;
import dev.chunkwatch.avro.ChunkVerdict;
import dev.chunkwatch.avro.ChunkWrite;
import dev.chunkwatch.avro.DigestPage;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.cli.cluster.TestKafka;
import dev.chunkwatch.cli.e2e.Installation;
import dev.chunkwatch.journal.ProcessStat;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.revalidator.Revalidator;
import dev.chunkwatch.revalidator.Revalidator.Duty;
import dev.chunkwatch.revalidator.access.RevalidatorConfig;
import dev.chunkwatch.schemas.AvroCodec;
import dev.chunkwatch.schemas.Key;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.testing.Command;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

@ParameterizedClass
@MethodSource("dev.chunkwatch.cli.cluster.TestKafka#available")
class RevalidatorIT {
  private static final int CHUNK_BYTES = 1 << 16;
  private static final Properties CLIENT = new Properties();
  private static AutoCloseable broker;
  private static Admin admin;
  private static KafkaProducer<String, byte[]> producer;

  private final Topics topics = new Topics(UUID.randomUUID().toString());
  private final List<Answer> answers = new ArrayList<>();
  private KafkaConsumer<String, byte[]> events;
  @Parameter TestKafka kafka;
  @TempDir Path folder;

  private record Answer(String key, Object body) {}

  @BeforeParameterizedClassInvocation
  static void startBroker(TestKafka kafka, @TempDir Path data) throws Exception {
    TestKafka.Started started = kafka.start(data);
    broker = started.broker();
    CLIENT.clear();
    CLIENT.load(new StringReader(started.clientFile()));
    admin = Admin.create(CLIENT);
    producer = new KafkaProducer<>(CLIENT, new StringSerializer(), new ByteArraySerializer());
  }

  @AfterParameterizedClassInvocation
  static void stopBroker() throws Exception {
    producer.close();
    admin.close();
    broker.close();
  }

  @BeforeEach
  void makeTopics() throws Exception {
    admin
        .createTopics(
            List.of(
                new NewTopic(topics.requests(), 1, (short) 1),
                new NewTopic(topics.localRequests(), 1, (short) 1),
                new NewTopic(topics.events(), 1, (short) 1)))
        .all()
        .get();
    events = new KafkaConsumer<>(CLIENT, new StringDeserializer(), new ByteArrayDeserializer());
    events.assign(List.of(new TopicPartition(topics.events(), 0)));
    events.seek(new TopicPartition(topics.events(), 0), 0);
  }

  @AfterEach
  void closeReader() {
    events.close();
  }

  @Test
  void answersEachKindOfRequestUnderItsKeyAndSkipsWhatIsMalformed() throws Exception {
    Key store = store("a.zarr", 2);
    String glob = folder + "/*.zarr";
    sendRaw(store.toString(), new byte[] {1, 2, 3});
    sendRaw(
        "no key", AvroCodec.REQUESTS.encode(new Request(request("unusable"), null, null, null)));
    sendRaw(null, null);
    var wrong = new ChunkWrite("1", (long) CHUNK_BYTES, 7, false, 0L, 0L, 0L, null);
    send(store, new DigestPage("writer", "job", List.of(wrong)));
    send(store, request("first", 1));
    send(store, new ChunkRequest("0"));
    send(Key.job("job"), new CensusRequest(glob, "here"));

    try (Revalidator revalidator = start(CLIENT, 0)) {
      until(() -> answers.size() == 3 && committed() == 7 && !revalidator.isBusy());
    }

    assertThat(answers)
        .contains(
            new Answer(
                store.toString(),
                new ChunkVerdict("0", Outcome.INTACT, List.of((long) CHUNK_BYTES))),
            new Answer("job:job", new Census(glob, 1L, List.of())));
    assertThat(verdicts().get(0).getMismatched().getNames()).containsExactly("1");
  }

  @Test
  void aRequestFromAnAbortedTransactionIsNotAnswered() throws Exception {
    Key store = store("a.zarr", 1);
    try (var monitor =
        new KafkaProducer<>(
            with(Map.of("transactional.id", topics.prefix())),
            new StringSerializer(),
            new ByteArraySerializer())) {
      monitor.initTransactions();
      monitor.beginTransaction();
      byte[] aborted = AvroCodec.REQUESTS.encode(new Request(request("aborted"), null, null, null));
      monitor.send(new ProducerRecord<>(topics.requests(), store.toString(), aborted)).get();
      monitor.abortTransaction();
    }
    send(store("b.zarr", 1), request("committed"));

    try (Revalidator revalidator = start(CLIENT, 0)) {
      until(() -> committed() == 3 && !revalidator.isBusy() && !answers.isEmpty());
    }

    assertThat(verdicts()).extracting(Verdict::getRequest).containsExactly("committed");
  }

  @Test
  void aCheckThatOutlastsThePollIntervalIsAnsweredOnceAndAfterAShortOne() throws Exception {
    send(store("long.zarr", 64), request("long"));
    send(store("short.zarr", 1), request("short"));

    try (Revalidator revalidator = start(with(Map.of("max.poll.interval.ms", "2000")), 1 << 20)) {
      until(() -> committed() == 2 && !revalidator.isBusy() && answers.size() >= 2);
    }

    assertThat(verdicts()).extracting(Verdict::getRequest).containsExactly("short", "long");
  }

  @Test
  void aCheckThatClosingCutsShortIsDoneByTheNextRevalidator() throws Exception {
    send(store("short.zarr", 1), request("short"));
    send(store("long.zarr", 200), request("long"));
    try (Revalidator slow = start(CLIENT, CHUNK_BYTES)) {
      until(() -> answers.size() == 1 && committed() == 1);
      assertThat(slow.isBusy()).isTrue();
    }

    try (Revalidator fast = start(CLIENT, 0)) {
      until(() -> committed() == 2 && !fast.isBusy() && answers.size() >= 2);
    }

    assertThat(verdicts()).extracting(Verdict::getRequest).containsExactly("short", "long");
    assertThat(verdicts()).extracting(Verdict::getOutcome).containsOnly(Outcome.INTACT);
  }

  @Test
  void twoRevalidatorsOfOneHostEndUpInTheGroupTogether() throws Exception {
    Properties client = with(Map.of("heartbeat.interval.ms", "200"));
    send(store("a.zarr", 1), request("a"));
    try (Revalidator first = start(client, 0)) {
      until(() -> committed() == 1);
      try (Revalidator second = start(client, 0)) {
        String group = topics.prefix() + ".revalidator";
        var describe = List.of(group);
        until(
            () ->
                admin.describeConsumerGroups(describe).all().get().get(group).members().size()
                    == 2);
        send(store("b.zarr", 1), request("b"));
        until(() -> committed() == 2 && !first.isBusy() && !second.isBusy() && answers.size() > 1);
      }
    }

    assertThat(verdicts()).extracting(Verdict::getRequest).containsOnly("a", "b");
  }

  @Test
  void aTargetOnAHostsOwnDiskIsCheckedThereWithItsDigestsOrElseIsUnverified() throws Exception {
    Key served = Key.target("node7", store("a.zarr", 2).path());
    Key unserved = Key.target("node8", served.path());
    String glob = folder + "/*.zarr";
    try (Revalidator node7 = start(CLIENT, "node7", 0, Duty.OWN_HOST);
        Revalidator node9 = start(CLIENT, "node9", 0, Duty.OWN_HOST);
        Revalidator central = start(CLIENT, 0)) {
      until(() -> node7.isReady() && node9.isReady());
      var wrong = new ChunkWrite("1", (long) CHUNK_BYTES, 7, false, 0L, 0L, 0L, null);
      send(served, new DigestPage("writer", "job", List.of(wrong)));
      send(served, request("served", 1));
      send(served, new ChunkRequest("0"));
      send(Key.job("job"), new CensusRequest(glob, "node7"));
      send(unserved, request("unserved"));
      until(() -> answers.size() >= 4 && committed() == 5 && !central.isBusy());
    }

    assertThat(answers)
        .hasSize(4)
        .contains(
            new Answer("job:job", new Census(glob, 1L, List.of())),
            new Answer(
                served.toString(),
                new ChunkVerdict("0", Outcome.INTACT, List.of((long) CHUNK_BYTES))));
    assertThat(verdicts())
        .extracting(Verdict::getRequest, verdict -> verdict.getFindings().get(0).getKind())
        .containsExactlyInAnyOrder(
            tuple("served", "content-mismatch"), tuple("unserved", "other-host"));
  }

  @Test
  void aPrivateFolderIsCheckedByItsOwnersRevalidatorIfThereIsOne() throws Exception {
    try (Installation installed = new Installation()) {
      Path home = installed.folderOf("nobody", "private");
      Command.of("cp", "-r", store("a.zarr", 2).path(), home).output();
      Key store = Key.target(null, home + "/a.zarr");
      Key others = Key.target(null, home + "/b.zarr");
      String glob = home + "/*.zarr";
      try (var client = Files.newBufferedWriter(home.resolve("client"))) {
        CLIENT.store(client, null);
      }
      Command own =
          Installation.as("nobody", installed.launcher(), "revalidator", "--own-only")
              .with("--set", "topics.prefix=" + topics.prefix())
              .env("CHUNKWATCH_JAVA_OPTS", "-XX:TieredStopAtLevel=1")
              .env("CHUNKWATCH_KAFKA_CONFIG", home.resolve("client"));
      // This process is root's, so its roots stand in for a lack of permission.
      try (var owner = own.start();
          Revalidator central = start(CLIENT, ProcessStat.hostName(), 0, Duty.SHARE, folder)) {
        until(() -> owner.out().startsWith("ready") || !owner.process().isAlive());
        var wrong = new ChunkWrite("1", (long) CHUNK_BYTES, 7, false, 0L, 0L, 0L, null);
        send(store, new DigestPage("writer", "job", List.of(wrong)), "nobody");
        send(store, request("own", 1), "nobody");
        send(store, new ChunkRequest("0"), "nobody");
        send(Key.job("job"), new CensusRequest(glob, ProcessStat.hostName()), "nobody");
        send(others, request("another's"), "daemon");
        until(() -> answers.size() >= 4 && !central.isBusy());
      }

      assertThat(answers)
          .extracting(Answer::body)
          .hasSize(4)
          .contains(
              new Census(glob, 1L, List.of()),
              new ChunkVerdict("0", Outcome.INTACT, List.of((long) CHUNK_BYTES)));
      assertThat(verdicts())
          .extracting(Verdict::getRequest, verdict -> verdict.getFindings().get(0).getKind())
          .containsExactlyInAnyOrder(
              tuple("own", "content-mismatch"), tuple("another's", "unreadable"));
    }
  }

  private Revalidator start(Properties client, long rate) {
    return start(client, "here", rate, Duty.SHARE);
  }

  private Revalidator start(Properties client, String host, long rate, Duty duty, Path... roots) {
    var destination = new KafkaCluster(Utils.propsToStringMap(client), topics);
    var config = new RevalidatorConfig(host, 2, rate, List.of(roots));
    return new Revalidator(destination, config, List.of(duty), new SimpleMeterRegistry());
  }

  private static Properties with(Map<String, String> settings) {
    Properties client = new Properties();
    client.putAll(CLIENT);
    client.putAll(settings);
    return client;
  }

  private Key store(String name, int chunks) throws IOException {
    Path store = Files.createDirectory(folder.resolve(name));
    Files.writeString(
        store.resolve(".zarray"),
        """
        {"zarr_format": 2, "shape": [%d], "chunks": [%d], "dtype": "|u1", "order": "C",
         "compressor": null, "filters": null, "fill_value": 0}
        """
            .formatted(chunks * CHUNK_BYTES, CHUNK_BYTES));
    for (int i = 0; i < chunks; i++) {
      Files.write(store.resolve(Integer.toString(i)), new byte[CHUNK_BYTES]);
    }
    return Key.target(null, store.toString());
  }

  private static RevalidationRequest request(String id) {
    return request(id, 0);
  }

  private static RevalidationRequest request(String id, long pages) {
    return new RevalidationRequest(id, null, pages, null, null, false, null, null, null);
  }

  private void send(Key key, Object body) throws Exception {
    send(key, body, null);
  }

  private void send(Key key, Object body, String user) throws Exception {
    sendRaw(key.toString(), AvroCodec.REQUESTS.encode(new Request(body, user, null, null)));
  }

  private void sendRaw(String key, byte[] value) throws Exception {
    producer.send(new ProducerRecord<>(topics.requests(), key, value)).get();
  }

  private long committed() throws Exception {
    return admin
        .listConsumerGroupOffsets(topics.prefix() + ".revalidator")
        .partitionsToOffsetAndMetadata()
        .get()
        .values()
        .stream()
        .mapToLong(OffsetAndMetadata::offset)
        .sum();
  }

  private void until(Callable<Boolean> condition) {
    await()
        .pollInSameThread()
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> {
              for (var event : events.poll(Duration.ofMillis(20))) {
                answers.add(
                    new Answer(event.key(), AvroCodec.EVENTS.decode(event.value()).getBody()));
              }
              return condition.call();
            });
  }

  private List<Verdict> verdicts() {
    return answers.stream()
        .map(Answer::body)
        .filter(Verdict.class::isInstance)
        .map(Verdict.class::cast)
        .toList();
  }
}
