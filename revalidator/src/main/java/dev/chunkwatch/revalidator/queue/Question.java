package dev.chunkwatch.revalidator.queue;

import dev.chunkwatch.avro.CensusRequest;
import dev.chunkwatch.avro.ChunkRequest;
import dev.chunkwatch.schemas.Key;

/** What makes two requests the same. */
public record Question(Key key, Class<?> kind, String subject) {
  public static Question of(Key key, Object request) {
    if (request instanceof ChunkRequest chunk) {
      return new Question(key, ChunkRequest.class, chunk.getKey());
    }
    String subject = request instanceof CensusRequest census ? census.getGlob() : "";
    return new Question(key, request.getClass(), subject);
  }
}
