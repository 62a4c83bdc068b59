package dev.chunkwatch.queries.access;

import dev.chunkwatch.avro.Lookup;
import dev.chunkwatch.avro.LookupAnswer;
import dev.chunkwatch.avro.LookupQuestion;
import dev.chunkwatch.avro.PartitionOffsets;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.Retries;
import dev.chunkwatch.kafka.RetryPolicy;
import dev.chunkwatch.kafka.TopicAppender;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.queries.index.EncodedRecord;
import dev.chunkwatch.queries.index.SiteIndex;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordType;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tells commands that cannot reach the index's socket at which offsets their records are. */
final class LookupResponder implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LookupResponder.class);

  /** This many offsets fit in one Kafka record. */
  private static final int MAX_OFFSETS = 100_000;

  /** A question ends the wait at once, so a long one only keeps an idle process quiet. */
  private static final Duration POLL_TIMEOUT = Duration.ofSeconds(5);

  private static final Map<String, Integer> READER_SETTINGS =
      Map.of(ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG, (int) POLL_TIMEOUT.toMillis());

  private final KafkaCluster kafka;
  private final SiteIndex index;
  private final CountDownLatch closed = new CountDownLatch(1);
  private final Thread thread = new Thread(this::run, "lookups");

  LookupResponder(KafkaCluster kafka, SiteIndex index) {
    this.kafka = kafka;
    this.index = index;
    thread.setDaemon(true);
  }

  void start() {
    thread.start();
  }

  @Override
  public void close() {
    closed.countDown();
    thread.interrupt();
  }

  private void run() {
    Retries retries = new Retries(RetryPolicy.DEFAULT, "answer commands on " + kafka.lookups());
    try {
      while (closed.getCount() > 0) {
        try {
          answerUntilClosed(retries);
        } catch (ExecutionException | RuntimeException e) {
          retries.waitAfter(e, closed);
        }
      }
    } catch (InterruptedException e) {
      // It has been closed.
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A command without an answer reads the topic.
  private void answerUntilClosed(Retries retries) throws ExecutionException, InterruptedException {
    List<TopicRecord<Lookup>> questions = new ArrayList<>();
    try (var reader = new TopicReader(kafka, READER_SETTINGS);
        var answers =
            new TopicAppender<>(kafka, kafka.lookupAnswers(), TopicAppender.INTERACTIVE)) {
      reader.handle(kafka.lookups(), key -> true, questions::add);
      reader.assign(reader.endOffsets(reader.partitions(kafka.lookups())));
      answers.send("started", new Lookup(new LookupAnswer(List.of()))).get();
      retries.succeeded();
      while (closed.getCount() > 0) {
        reader.poll(POLL_TIMEOUT);
        for (TopicRecord<Lookup> record : questions) {
          if (record.value() != null && record.value().getBody() instanceof LookupQuestion asked) {
            try {
              answers.send(record.key(), new Lookup(answer(asked)));
            } catch (QueryException e) {
              LOG.debug("a lookup was left to another index", e);
            }
          }
        }
        questions.clear();
      }
    }
  }

  private LookupAnswer answer(LookupQuestion question) {
    RecordType<?> type =
        RecordType.ALL.stream()
            .filter(one -> one.topic().apply(kafka).name().equals(question.getTopic()))
            .findFirst()
            .orElseThrow(() -> new QueryException("no index holds " + question.getTopic()));
    if (index.progress().asOf() == null) {
      throw new QueryException("the index is still being built");
    }
    Map<Integer, List<Long>> found = new HashMap<>();
    Map<Integer, Long> next =
        index
            .openEncoded(RecordQuery.of(type, question.getTerms()))
            .catchUp(
                encoded ->
                    found
                        .computeIfAbsent(EncodedRecord.partition(encoded), it -> new ArrayList<>())
                        .add(EncodedRecord.offset(encoded)));
    List<PartitionOffsets> partitions = new ArrayList<>();
    if (found.values().stream().mapToLong(List::size).sum() <= MAX_OFFSETS) {
      next.forEach(
          (partition, end) -> {
            List<Long> offsets = found.getOrDefault(partition, List.of());
            partitions.add(
                new PartitionOffsets(partition, offsets.stream().sorted().toList(), end));
          });
    }
    return new LookupAnswer(partitions);
  }
}
