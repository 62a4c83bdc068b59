package dev.chunkwatch.streams.projection.revalidation;

import com.fasterxml.jackson.annotation.JsonSubTypes;
import com.fasterxml.jackson.annotation.JsonTypeInfo;
import dev.chunkwatch.avro.Verdict;
import org.jspecify.annotations.Nullable;

/**
 * How far a target's current check has come. A move that is not listed here throws.
 *
 * <pre>
 * any         start      → Sending      replaces any earlier request
 * Sending     pagesSent  → Sending      more digest pages are left
 * Sending     sent       → Awaiting
 * Awaiting    answered   → Confirming
 * Confirming  answered   → Confirming   the revalidator has answered twice
 * Confirming  decided    → Idle
 * </pre>
 */
@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "stage")
@JsonSubTypes({
  @JsonSubTypes.Type(value = CheckStage.Idle.class, name = "idle"),
  @JsonSubTypes.Type(value = CheckStage.Sending.class, name = "sending"),
  @JsonSubTypes.Type(value = CheckStage.Awaiting.class, name = "awaiting"),
  @JsonSubTypes.Type(value = CheckStage.Confirming.class, name = "confirming")
})
sealed interface CheckStage {
  /** No check is under way. */
  record Idle() implements CheckStage {
    @Override
    public @Nullable CheckRequest request() {
      return null;
    }
  }

  /** The digests go out first, over as many transactions as they need. Null is the first page. */
  record Sending(CheckRequest request, @Nullable String nextPage, long pages)
      implements CheckStage {
    @Override
    public Sending pagesSent(String next, long total) {
      return new Sending(request, next, total);
    }

    @Override
    public Awaiting sent() {
      return new Awaiting(request);
    }
  }

  /** A revalidator has the request. */
  record Awaiting(CheckRequest request) implements CheckStage {
    @Override
    public Confirming answered(Verdict verdict, long now) {
      return new Confirming(request, verdict, now);
    }
  }

  /** The verdict has come, and waits for any event that would show it to be stale. */
  record Confirming(CheckRequest request, Verdict verdict, long since) implements CheckStage {
    @Override
    public Confirming answered(Verdict again, long now) {
      return new Confirming(request, again, now);
    }

    @Override
    public Idle decided() {
      return new Idle();
    }
  }

  /** Null if no check is under way. */
  @Nullable CheckRequest request();

  /** Whether the verdict answers a request that has gone out and is not yet decided. */
  default boolean expects(Verdict verdict) {
    CheckRequest request = request();
    return request != null
        && !(this instanceof Sending)
        && request.id().equals(verdict.getRequest());
  }

  default Sending start(CheckRequest next) {
    return new Sending(next, null, 0);
  }

  default Sending pagesSent(String next, long total) {
    throw illegal("send digests");
  }

  default Awaiting sent() {
    throw illegal("send its request");
  }

  default Confirming answered(Verdict verdict, long now) {
    throw illegal("take a verdict");
  }

  default Idle decided() {
    throw illegal("end");
  }

  private IllegalStateException illegal(String move) {
    return new IllegalStateException(
        "a check that is %s cannot %s".formatted(getClass().getSimpleName(), move));
  }
}
