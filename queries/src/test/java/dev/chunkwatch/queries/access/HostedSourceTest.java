package dev.chunkwatch.queries.access;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkwatch.kafka.TopicRecord;
import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordSource;
import dev.chunkwatch.queries.records.RecordStream;
import dev.chunkwatch.queries.records.RecordType;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecordBase;
import org.junit.jupiter.api.Test;

class HostedSourceTest {
  @Test
  void callsShareTheRoomAndGiveItBack() {
    Semaphore room = new Semaphore(1);
    try (HostedSource first = new HostedSource(new OneRecordEachTime(), room, () -> {});
        HostedSource second = new HostedSource(new OneRecordEachTime(), room, () -> {})) {
      RecordStream stream = open(first);
      stream.catchUp();
      stream.poll();

      assertThatThrownBy(open(second)::catchUp).hasMessageContaining("too large");
    }
    assertThat(room.availablePermits()).isEqualTo(1);
  }

  @Test
  void aWaitEndsOnceItsCallerHasGone() {
    AtomicBoolean gone = new AtomicBoolean();
    Runnable checkCaller =
        () -> {
          if (gone.get()) {
            throw new QueryException("gone");
          }
        };
    try (var source = new HostedSource(new OneRecordEachTime(), new Semaphore(1), checkCaller)) {
      RecordStream stream = open(source);
      stream.catchUp();
      gone.set(true);

      assertThatThrownBy(stream::poll).hasMessage("gone");
    }
  }

  private static RecordStream open(RecordSource source) {
    return source.open(RecordQuery.all(RecordType.JOBS), record -> {});
  }

  private static final class OneRecordEachTime implements RecordSource {
    @Override
    public <T extends SpecificRecordBase> RecordStream open(
        RecordQuery<T> query, Consumer<TopicRecord<T>> handler) {
      return new RecordStream() {
        @Override
        public void catchUp() {
          handler.accept(new TopicRecord<>("key", null, 0, 0, Instant.EPOCH));
        }

        @Override
        public void poll() {
          catchUp();
        }

        @Override
        public void close() {}
      };
    }

    @Override
    public void append(List<? extends Map.Entry<String, ?>> keysAndBodies) {
      throw new UnsupportedOperationException();
    }
  }
}
