package dev.chunkwatch.queries.access;

import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.kafka.kept.HistoryLedger;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.records.RecordStream;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecordBase;

/**
 * The records of one call to a {@link HostedCommand}. It ends the call, by throwing, once its
 * caller has gone or it would take too much of the heap, which it shares with the broker and the
 * monitor.
 */
final class HostedSource implements RecordSource, AutoCloseable {
  private final RecordSource index;
  private final Semaphore room;
  private final Runnable checkCaller;
  private int taken;

  /**
   * One thread uses it.
   *
   * @param room has a permit for each stored record that all calls together may still load
   * @param checkCaller throws if the caller has gone
   */
  HostedSource(RecordSource index, Semaphore room, Runnable checkCaller) {
    this.index = index;
    this.room = room;
    this.checkCaller = checkCaller;
  }

  @Override
  public <T extends SpecificRecordBase> RecordStream open(
      RecordQuery<T> query, Consumer<TopicRecord<T>> handler) {
    return new RecordStream() {
      private final RecordStream stream = index.open(query, this::accept);

      /** From then on, most records replace one that is held. */
      private boolean loaded;

      private void accept(TopicRecord<T> record) {
        if (!loaded) {
          takeRoom();
        }
        handler.accept(record);
      }

      @Override
      public void catchUp() {
        checkCaller.run();
        stream.catchUp();
        loaded = true;
      }

      @Override
      public void poll() {
        checkCaller.run();
        stream.poll();
      }

      @Override
      public void close() {
        stream.close();
      }
    };
  }

  @Override
  public void append(List<? extends Map.Entry<String, ?>> keysAndBodies)
      throws InterruptedException {
    index.append(keysAndBodies);
  }

  @Override
  public HistoryLedger history() {
    return index.history();
  }

  @Override
  public void close() {
    room.release(taken);
  }

  private void takeRoom() {
    if (!room.tryAcquire()) {
      throw new QueryException("the job is too large to be judged inside the stack");
    }
    taken++;
  }
}
