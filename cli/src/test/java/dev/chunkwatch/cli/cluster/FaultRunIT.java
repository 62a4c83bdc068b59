package dev.chunkwatch.cli.cluster;

import static dev.chunkwatch.cli.cluster.Server.patiently;
import static dev.chunkwatch.cli.cluster.ThreeBrokers.NODES;
import static dev.chunkwatch.cli.cluster.ThreeBrokers.SERVERS;
import static java.util.Collections.frequency;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertAll;

import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.schemas.Topics;
import dev.chunkwatch.testing.Command;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.TopicPartitionInfo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/**
 * Harms each process of a whole cluster in turn, while one writer dies and others work on. {@code
 * -Dfaults=N} says how often, and {@code -Dseed=N} repeats a run's choices.
 */
@Isolated("It fills the machine, and a starved agent is a silent one")
class FaultRunIT {
  private enum Fault {
    KILL_BROKER,
    KILL_MONITOR,
    KILL_REVALIDATOR,
    KILL_AGENT,
    FREEZE,
    WIPE_STATE,
    CUT_OFF
  }

  private static final int PARTITIONS = 4;

  private final long seed = Long.getLong("seed", new Random().nextLong());
  private final Random random = new Random(seed);
  private final List<SteadyJob> jobs = new ArrayList<>();
  private final List<SteadyJob> residents = new ArrayList<>();
  private final List<Server> monitors = new ArrayList<>();
  private final List<Server> revalidators = new ArrayList<>();
  private final List<Long> monitorPauses = new ArrayList<>();
  private Deployment site;
  private ThreeBrokers cluster;
  private Admin admin;
  private Audit audit;

  @Test
  void noEventIsLostAndNoAlertIsMissingOrDoubled() throws Exception {
    int faults = Integer.getInteger("faults", Fault.values().length);
    try (var own = new Deployment("topics.partitions=" + PARTITIONS, "agent-lost.after=20s")) {
      site = own;
      try {
        start();
        List<Fault> deck = new ArrayList<>();
        for (int number = 1; number <= faults; number++) {
          if (deck.isEmpty()) {
            Collections.addAll(deck, Fault.values());
            Collections.shuffle(deck, random);
          }
          round(number, deck.remove(0));
        }
        for (SteadyJob resident : residents) {
          resident.end();
        }
        residents.forEach(this::awaitConclusion);
        say("a killed monitor was back at work after %s ms", monitorPauses);
        assertAll(
            () -> say("%d jobs made %s", jobs.size(), audit.checkEvents(jobs)),
            () -> say("%d faults raised %d alerts", faults, audit.checkAlerts(jobs)));
      } catch (Exception | AssertionError e) {
        System.err.println(site.logs());
        throw new AssertionError("repeat with -Dseed=%d -Dfaults=%d".formatted(seed, faults), e);
      }
    }
  }

  private void start() throws Exception {
    cluster = new ThreeBrokers(site);
    KafkaCluster kafka = site.kafka(SERVERS);
    admin = site.own(kafka.admin());
    patiently("brokers").ignoreExceptions().until(() -> liveBrokers() == 3);
    for (int i = 0; i < 2; i++) {
      monitors.add(site.start(SERVERS, "monitor", "--state", state(i)));
      revalidators.add(site.start(SERVERS, "revalidator"));
    }
    NODES.forEach(node -> residents.add(launch("resident-" + node, node, false)));
    audit = site.own(new Audit(kafka));
    residents.forEach(this::awaitSeen);
    awaitHealth();
  }

  private void round(int number, Fault fault) throws Exception {
    Instant began = Instant.now();
    String node = any(NODES);
    SteadyJob doomed = launch("doomed-" + number, node, true);
    SteadyJob healthy = launch("healthy-" + number, any(NODES), false);
    List<SteadyJob> there =
        Stream.concat(residents.stream(), Stream.of(doomed, healthy))
            .filter(job -> job.node.equals(node))
            .toList();
    awaitSeen(doomed);
    awaitSeen(healthy);
    Object victim =
        switch (fault) {
          case KILL_BROKER -> restart(any(cluster.brokers), doomed);
          case KILL_REVALIDATOR -> restart(any(revalidators), doomed);
          case KILL_MONITOR -> restartMonitor(doomed);
          case WIPE_STATE -> wipe(random.nextInt(2), doomed);
          case KILL_AGENT -> killAgent(doomed, there);
          case FREEZE -> freeze(doomed, there);
          case CUT_OFF -> cutOff(doomed, there);
        };
    healthy.end();
    awaitConclusion(doomed);
    awaitConclusion(healthy);
    residents.forEach(job -> patiently(job + " to clear").until(() -> audit.firing(job).isEmpty()));
    awaitHealth();
    say(
        "%d: %s %s, %d s",
        number, fault, victim, Duration.between(began, Instant.now()).toSeconds());
  }

  /** The writer dies just before or just after the server, so that either may hold its news. */
  private Server restart(Server server, SteadyJob doomed) throws Exception {
    boolean writerFirst = random.nextBoolean();
    if (writerFirst) {
      doomed.end();
    }
    server.kill();
    server.start();
    if (!writerFirst) {
      doomed.end();
    }
    return server;
  }

  /** Times how long it is until every partition has gone on past where it then ended. */
  private Server restartMonitor(SteadyJob doomed) throws Exception {
    Server monitor = any(monitors);
    doomed.end();
    monitor.kill();
    Instant killed = Instant.now();
    monitor.start();
    Map<TopicPartition, OffsetSpec> latest = new HashMap<>();
    for (int partition = 0; partition < PARTITIONS; partition++) {
      latest.put(new TopicPartition(Topics.DEFAULT.events(), partition), OffsetSpec.latest());
    }
    var ends = admin.listOffsets(latest).all().get();
    patiently("the monitors")
        .until(
            () -> {
              var done =
                  admin
                      .listConsumerGroupOffsets(Topics.DEFAULT.monitorGroup())
                      .partitionsToOffsetAndMetadata()
                      .get();
              return ends.keySet().stream()
                  .allMatch(p -> done.get(p).offset() > ends.get(p).offset());
            });
    monitorPauses.add(Duration.between(killed, Instant.now()).toMillis());
    return monitor;
  }

  private Server wipe(int number, SteadyJob doomed) throws Exception {
    Server monitor = monitors.get(number);
    monitor.kill();
    doomed.end();
    Command.of("rm", "-r", state(number)).output();
    monitor.start();
    return monitor;
  }

  /** A run on its node starts the next. */
  private String killAgent(SteadyJob doomed, List<SteadyJob> there) throws Exception {
    agent(doomed.node).destroyForcibly();
    doomed.end();
    there.forEach(job -> job.stops++);
    return doomed.node;
  }

  /** Until the others have given the frozen one up, so that it wakes as a zombie. */
  private Object freeze(SteadyJob doomed, List<SteadyJob> there) throws Exception {
    int kind = random.nextInt(4);
    Server server = any(List.of(busiestBrokers(), monitors, revalidators, monitors).get(kind));
    boolean agent = kind == 3;
    long pid = agent ? agent(doomed.node).pid() : server.process().pid();
    Command.of("sh", "-c", "kill -STOP " + pid).output();
    doomed.end();
    if (agent) {
      awaitSilence(there);
    } else {
      String group = kind == 1 ? Topics.DEFAULT.monitorGroup() : Topics.DEFAULT.revalidatorGroup();
      patiently(server + " to be given up")
          .ignoreExceptions()
          .until(() -> kind == 0 ? liveBrokers() < 3 : KafkaCluster.members(admin, group) < 2);
      awaitConclusion(doomed);
    }
    Command.of("sh", "-c", "kill -CONT " + pid).output();
    return agent ? doomed.node : server;
  }

  private String cutOff(SteadyJob doomed, List<SteadyJob> there) throws Exception {
    cluster.cables.get(doomed.node).forEach(Cable::cut);
    doomed.end();
    awaitSilence(there);
    cluster.cables.get(doomed.node).forEach(Cable::mend);
    return doomed.node;
  }

  private void awaitSilence(List<SteadyJob> there) {
    for (SteadyJob job : there) {
      job.cuts++;
      patiently(job + " to be missed")
          .until(() -> audit.firing(job).containsAll(List.of("agent-lost", "missing-close")));
    }
  }

  private SteadyJob launch(String name, String node, boolean doomed) {
    SteadyJob job = site.own(new SteadyJob(site, name, node, doomed));
    jobs.add(job);
    return job;
  }

  private void awaitSeen(SteadyJob job) {
    job.awaitWriting();
    patiently(job + " to be seen").until(() -> audit.file(job).isPresent());
  }

  private void awaitConclusion(SteadyJob job) {
    assertThat(job.exitStatus()).isEqualTo(job.doomed ? 137 : 0);
    patiently(job + " to be concluded")
        .untilAsserted(
            () ->
                assertThat(audit.isConcluded(job))
                    .as("%s, %s", audit.alerts(job), audit.file(job))
                    .isTrue());
  }

  /** Kafka promises to outlive one broker's loss at a time, so the next fault waits for this. */
  private void awaitHealth() {
    monitors.forEach(Server::awaitReady);
    revalidators.forEach(Server::awaitReady);
    patiently("every replica, and both groups")
        .ignoreExceptions()
        .until(
            () ->
                partitions().allMatch(partition -> partition.isr().size() == 3)
                    && KafkaCluster.members(admin, Topics.DEFAULT.monitorGroup()) == 2
                    && KafkaCluster.members(admin, Topics.DEFAULT.revalidatorGroup()) == 2);
  }

  /** The hardest to do without, since some clients have a connection to no other. */
  private List<Server> busiestBrokers() throws Exception {
    List<Server> leaders = partitions().map(p -> cluster.brokers.get(p.leader().id())).toList();
    int most = leaders.stream().mapToInt(one -> frequency(leaders, one)).max().orElseThrow();
    return cluster.brokers.stream().filter(one -> frequency(leaders, one) == most).toList();
  }

  private Stream<TopicPartitionInfo> partitions() throws Exception {
    var names = admin.listTopics(new ListTopicsOptions().listInternal(true)).names().get();
    return admin.describeTopics(names).allTopicNames().get().values().stream()
        .flatMap(topic -> topic.partitions().stream());
  }

  private int liveBrokers() throws Exception {
    return admin.describeCluster().nodes().get().size();
  }

  private ProcessHandle agent(String node) {
    return patiently(node).until(() -> site.agent(node), Optional::isPresent).orElseThrow();
  }

  private Path state(int monitor) {
    return site.root.resolve("state-" + monitor);
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private static void say(String format, Object... values) {
    System.out.println("Fault run: " + format.formatted(values));
  }
}
