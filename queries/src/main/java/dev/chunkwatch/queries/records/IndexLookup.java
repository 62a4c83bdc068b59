package dev.chunkwatch.queries.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.chunkwatch.avro.Lookup;
import dev.chunkwatch.avro.LookupAnswer;
import dev.chunkwatch.avro.LookupQuestion;
import dev.chunkwatch.avro.PartitionOffsets;
import dev.chunkwatch.kafka.KafkaCluster;
import dev.chunkwatch.kafka.TopicAppender;
import dev.chunkwatch.kafka.TopicReader;
import dev.chunkwatch.schemas.MonotonicClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.common.KafkaException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Asks, through Kafka, where a query's records are. Any process that keeps an index may answer. */
final class IndexLookup {
  private static final Logger LOG = LoggerFactory.getLogger(IndexLookup.class);
  private static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(2);
  private static final int MAX_QUESTION_BYTES = 900_000;

  private final KafkaCluster kafka;

  /** Set after the first question that gets no answer, so that a command waits only once. */
  private volatile boolean unanswered;

  IndexLookup(KafkaCluster kafka) {
    this.kafka = kafka;
  }

  /** Returns nothing if no index answers, or the records are too many to list. */
  List<PartitionOffsets> locate(String topic, Set<String> terms) {
    long bytes = terms.stream().mapToLong(term -> term.getBytes(UTF_8).length + 2).sum();
    if (unanswered || bytes > MAX_QUESTION_BYTES) {
      return List.of();
    }
    String id = UUID.randomUUID().toString();
    List<LookupAnswer> answers = new ArrayList<>();
    try (var reader = new TopicReader(kafka);
        var questions = new TopicAppender<>(kafka, kafka.lookups(), TopicAppender.INTERACTIVE)) {
      reader.handle(
          kafka.lookupAnswers(),
          id::equals,
          record -> {
            if (record.value() != null && record.value().getBody() instanceof LookupAnswer answer) {
              answers.add(answer);
            }
          });
      var ends = reader.endOffsets(reader.partitions(kafka.lookupAnswers()));
      // Every index writes to the topic as it starts, so an empty one means that none has run.
      if (ends.containsValue(0L)) {
        unanswered = true;
        return List.of();
      }
      reader.assign(ends);
      questions.send(id, new Lookup(new LookupQuestion(topic, List.copyOf(terms)))).get();
      reader.readUntil(() -> !answers.isEmpty(), MonotonicClock.after(ANSWER_TIMEOUT));
    } catch (ExecutionException | KafkaException e) {
      LOG.debug("no index could be asked", e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    unanswered = answers.isEmpty();
    return answers.isEmpty() ? List.of() : answers.get(0).getPartitions();
  }
}
