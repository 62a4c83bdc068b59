package dev.chunkwatch.queries.records;

/** The stored records of a query, followed by its new ones. One thread uses a stream. */
public interface RecordStream extends AutoCloseable {
  /**
   * Delivers everything that was committed before this call.
   *
   * @throws QueryException if it cannot be sure that it has
   */
  void catchUp();

  /** Waits briefly, and delivers what has arrived. An outage of Kafka only delays the records. */
  void poll();

  @Override
  void close();
}
