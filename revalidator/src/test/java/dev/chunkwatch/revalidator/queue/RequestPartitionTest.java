package dev.chunkwatch.revalidator.queue;

import static dev.chunkwatch.revalidator.RevalidatorFixtures.CHUNK_BYTES;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.key;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.page;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.store;
import static dev.chunkwatch.revalidator.RevalidatorFixtures.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.chunkwatch.avro.ChunkRequest;
import dev.chunkwatch.avro.ChunkVerdict;
import dev.chunkwatch.avro.Outcome;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Stamp;
import dev.chunkwatch.avro.StampRequest;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.revalidator.RevalidatorFixtures;
import dev.chunkwatch.revalidator.check.RequestHandler;
import dev.chunkwatch.revalidator.digests.DigestPageStore;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.revalidator.routing.RevalidatorAddress;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The way from a record to its answer and its commit, with real checks and without Kafka. */
class RequestPartitionTest {
  /** At this rate a store of one chunk is short, and one of {@link #LONG} takes a minute. */
  private static final int SLOW = 8 * CHUNK_BYTES;

  private static final int LONG = 500;

  private final BlockingQueue<Answer> answers = new LinkedBlockingQueue<>();
  private RequestDispatcher dispatcher;
  private RequestPartition partition;
  private long offset;
  @TempDir Path folder;

  private record Answer(Object body, Runnable acknowledge) {
    Verdict verdict() {
      return (Verdict) body;
    }
  }

  @AfterEach
  void stop() {
    dispatcher.close();
    await().until(() -> threads("chunkwatch-") == 0);
  }

  @Test
  void aRequestIsCommittedOnlyOnceItsAnswerIsAcknowledged() throws Exception {
    start(0, RequestDispatcher.TIMEOUT);
    send(target("a", 1), request("a", 0));
    Answer first = next();
    send(target("b", 1), request("b", 0));

    next().acknowledge().run();
    assertThat(partition.resumeAt()).isZero();
    assertThat(dispatcher.unanswered()).isOne();

    first.acknowledge().run();
    assertThat(partition.resumeAt()).isEqualTo(2);
    assertThat(dispatcher.unanswered()).isZero();
  }

  @Test
  void pagesStayWithTheirKeyAndNoCommitSeparatesThemFromTheirRequest() throws Exception {
    start(0, RequestDispatcher.TIMEOUT);
    Key a = target("a", 1);
    Key b = target("b", 1);
    send(a, page("w", write("a/0", 9, 0, 0)));
    send(b, page("w", write("a/0", 0, 0, 0)));
    send(a, request("a", 1));
    Answer first = next();
    first.acknowledge().run();
    assertThat(partition.resumeAt()).isZero();

    send(b, request("b", 1));
    Answer second = next();
    second.acknowledge().run();

    assertThat(first.verdict().getOutcome()).isEqualTo(Outcome.DAMAGED);
    assertThat(second.verdict().getMatchedBytes()).isEqualTo(CHUNK_BYTES);
    assertThat(partition.resumeAt()).isEqualTo(4);
  }

  @Test
  void pagesThatNoRequestFollowsAreLetGoInTheEnd() throws IOException {
    start(0, RequestDispatcher.TIMEOUT);
    send(target("a", 1), page("w", write("a/0", 0, 0, 0)));

    partition.forgetStrayPages(1);
    assertThat(partition.resumeAt()).isZero();
    partition.forgetStrayPages(RequestPartition.STRAY_AFTER.toNanos() + 1);
    assertThat(partition.resumeAt()).isOne();
  }

  @Test
  void pagesAreKeptForAsLongAsMoreOfThemCome() throws IOException {
    start(0, RequestDispatcher.TIMEOUT);
    Key target = target("a", 1);
    long limit = RequestPartition.STRAY_AFTER.toNanos();
    send(target, page("w", write("a/0", 0, 0, 0)));
    partition.accept(record(target, page("w")), limit);

    partition.forgetStrayPages(limit + 1);
    assertThat(partition.resumeAt()).isZero();
    partition.forgetStrayPages(2 * limit + 1);
    assertThat(partition.resumeAt()).isEqualTo(2);
  }

  @Test
  void aLaterRequestCancelsTheRunningCheckAndIsAnsweredInItsPlace() throws Exception {
    start(SLOW, RequestDispatcher.TIMEOUT);
    Key target = target("a", LONG);
    send(target, request("old", 0));
    await().until(() -> threads("chunkwatch-verify") > 0);

    send(target, RevalidatorFixtures.request("new", (long) CHUNK_BYTES, 0L, null));
    Answer answer = next();
    answer.acknowledge().run();

    assertThat(answer.verdict().getRequest()).isEqualTo("new");
    await().until(() -> threads("chunkwatch-verify") == 0);
    assertThat(answers).isEmpty();
    assertThat(partition.resumeAt()).isEqualTo(2);
  }

  @Test
  void manyLongChecksUseFewThreadsAndHoldUpNeitherAShortOneNorAChunk() throws Exception {
    start(SLOW, RequestDispatcher.TIMEOUT);
    for (int i = 0; i < 12; i++) {
      send(target("long" + i, LONG / 2), request("long", 0));
    }
    await().until(() -> threads("chunkwatch-verify") > 0);

    send(target("short", 1), request("short", 0));
    assertThat(next().verdict().getRequest()).isEqualTo("short");
    send(key(folder.resolve("long0")), new ChunkRequest("a/5"));
    assertThat(next().body()).isEqualTo(new ChunkVerdict("a/5", Outcome.INTACT, List.of(4096L)));

    assertThat(threads("chunkwatch-long-checks")).isEqualTo(2);
    assertThat(threads("chunkwatch-verify")).isLessThanOrEqualTo(6);
  }

  @Test
  void backgroundChecksTakeOneThreadAndHoldUpNoOtherCheckOrStamp() throws Exception {
    start(SLOW, RequestDispatcher.TIMEOUT);
    for (int i = 0; i < 3; i++) {
      RevalidationRequest rest = request("rest", 0);
      rest.setBackground(true);
      send(target("rest" + i, LONG), rest);
    }
    await().until(() -> threads("chunkwatch-verify") > 0);

    send(key(folder.resolve("rest0")), new StampRequest("stamp"));
    assertThat(next().body()).isInstanceOf(Stamp.class);
    send(target("long", LONG), RevalidatorFixtures.request("long", (long) CHUNK_BYTES, 0L, null));

    assertThat(next().verdict().getRequest()).isEqualTo("long");
    assertThat(threads("chunkwatch-background-checks")).isEqualTo(1);
  }

  @Test
  void aChunkThatTakesTooLongIsAnsweredAsUnverified() throws Exception {
    start(1, Duration.ofMillis(100));

    send(target("a", 1), new ChunkRequest("a/0"));

    assertThat(next().body()).isEqualTo(new ChunkVerdict("a/0", Outcome.UNVERIFIED, List.of()));
  }

  @Test
  void aCheckThatThrowsIsStillAnswered() throws Exception {
    start(0, RequestDispatcher.TIMEOUT);
    DigestPages garbage = new DigestPages(new DigestPageStore());
    garbage.add(new byte[] {1}, 1);

    dispatcher.submit(
        this, target("a", 1), new Request(request("a", 1), null, null, null), garbage, () -> {});

    Verdict verdict = next().verdict();
    assertThat(verdict.getOutcome()).isEqualTo(Outcome.UNVERIFIED);
    assertThat(verdict.getExplanation()).contains("the check failed");
  }

  @Test
  void aPartitionThatIsGivenUpEndsItsChecksWithoutAnswerOrCommit() throws Exception {
    start(SLOW, RequestDispatcher.TIMEOUT);
    send(target("a", LONG), request("a", 0));
    await().until(() -> threads("chunkwatch-verify") > 0);

    partition.close();

    await().until(() -> threads("chunkwatch-verify") == 0);
    assertThat(answers).isEmpty();
    assertThat(partition.resumeAt()).isZero();
    assertThat(dispatcher.unanswered()).isZero();
  }

  private void start(long rate, Duration timeout) {
    dispatcher =
        new RequestDispatcher(
            new RequestHandler(RevalidatorFixtures.config(rate)),
            2,
            (key, answer, whenSent) -> answers.add(new Answer(answer.getBody(), whenSent)),
            (key, pages, request) -> false,
            RequestDispatcher.Guards.NONE,
            timeout);
    partition = new RequestPartition(RevalidatorAddress.SHARED, new DigestPageStore(), dispatcher);
  }

  private Key target(String name, int chunks) throws IOException {
    return key(store(folder.resolve(name), chunks));
  }

  private static RevalidationRequest request(String id, long pages) {
    return RevalidatorFixtures.request(id, null, pages, null);
  }

  private void send(Key key, Object request) {
    partition.accept(record(key, request), 0);
  }

  private TopicRecord<Request> record(Key key, Object body) {
    return new TopicRecord<>(
        key.toString(), new Request(body, null, null, null), 0, offset++, Instant.EPOCH);
  }

  private Answer next() throws InterruptedException {
    Answer answer = answers.poll(20, TimeUnit.SECONDS);
    assertThat(answer).isNotNull();
    return answer;
  }

  private static long threads(String prefix) {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().startsWith(prefix))
        .count();
  }
}
