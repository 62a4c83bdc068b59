package dev.chunkwatch.revalidator.routing;

import dev.chunkwatch.avro.Request;
import dev.chunkwatch.revalidator.digests.DigestPages;
import dev.chunkwatch.schemas.Key;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Finds others to answer a request. Each method returns false if nobody has taken it. */
public interface Forwarder {
  /** Takes nothing. */
  Forwarder NONE = (key, pages, request) -> false;

  /** Is told of each request as it arrives. */
  default void noteRequest() {}

  /** Forwards it to the host whose disk holds the target, or to its user's own revalidator. */
  boolean forward(Key key, @Nullable DigestPages pages, Request request)
      throws InterruptedException, IOException;

  /** Passes it on to a site agent, which reads as its user. */
  default boolean passOn(Key key, @Nullable DigestPages pages, Request request)
      throws InterruptedException, IOException {
    return false;
  }
}
