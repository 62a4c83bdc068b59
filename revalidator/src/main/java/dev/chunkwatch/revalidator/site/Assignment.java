package dev.chunkwatch.revalidator.site;

import dev.chunkwatch.avro.Census;
import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.ChunkRequest;
import dev.chunkwatch.avro.ChunkVerdict;
import dev.chunkwatch.avro.Request;
import dev.chunkwatch.avro.RevalidationRequest;
import dev.chunkwatch.avro.Stamp;
import dev.chunkwatch.avro.StampRequest;
import dev.chunkwatch.avro.Verdict;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.revalidator.queue.Question;
import dev.chunkwatch.schemas.Key;
import org.jspecify.annotations.Nullable;

/** A request that the agent has in hand. {@link UserQueues} guards its fields. */
final class Assignment {
  final Object origin;
  final Key key;
  final Request request;
  final DigestPages pages;
  final Runnable done;

  /** How many children have had it. */
  int attempts;

  /** When the monitor was last told that it is in hand; null before the first time. */
  @Nullable Long announcedAt;

  Assignment(Object origin, Key key, Request request, DigestPages pages, Runnable done) {
    this.origin = origin;
    this.key = key;
    this.request = request;
    this.pages = pages;
    this.done = done;
  }

  Question question() {
    return Question.of(key, request.getBody());
  }

  /** The question that this is an answer to; null if it is no answer at all. */
  static @Nullable Question questionOf(Key key, Object answer) {
    if (answer instanceof Verdict) {
      return new Question(key, RevalidationRequest.class, "");
    } else if (answer instanceof Stamp) {
      return new Question(key, StampRequest.class, "");
    } else if (answer instanceof ChunkVerdict chunk) {
      return new Question(key, ChunkRequest.class, chunk.getKey());
    }
    return answer instanceof Census census
        ? new Question(key, CensusRequest.class, census.getGlob())
        : null;
  }

  /** Whether an answer to its question is to this very request, and about its target. */
  boolean isAnsweredBy(Object answer) {
    if (answer instanceof Verdict verdict
        && request.getBody() instanceof RevalidationRequest check) {
      String movedTo = verdict.getMovedTo();
      return verdict.getRequest().equals(check.getId())
          && verdict.getPath().equals(key.path())
          && (movedTo == null || (movedTo.startsWith("/") && movedTo.indexOf('\0') < 0));
    } else if (answer instanceof Stamp stamp && request.getBody() instanceof StampRequest asked) {
      return stamp.getRequest().equals(asked.getId());
    }
    return true;
  }
}
