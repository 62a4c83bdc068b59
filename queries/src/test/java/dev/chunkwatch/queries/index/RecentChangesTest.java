package dev.chunkwatch.queries.index;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.chunkwatch.queries.records.QueryException;
import dev.chunkwatch.queries.records.RecordQuery;
import dev.chunkwatch.queries.records.RecordType;
import java.util.Set;
import org.junit.jupiter.api.Test;

class RecentChangesTest {
  private static final RecordQuery<?> JOB_A = RecordQuery.of(RecordType.JOBS, Set.of("a"));

  private final RecentChanges changes = new RecentChanges(10_000);

  @Test
  void aReaderGetsTheSelectedChangesThatItHasNotSeenInOrder() {
    changes.add(RecordType.JOBS, Set.of("a"), new byte[] {1});
    long seen = changes.count();
    changes.add(RecordType.JOBS, Set.of("a"), new byte[] {2});
    changes.add(RecordType.JOBS, Set.of("b"), new byte[] {3});
    changes.add(RecordType.ALERTS, Set.of("a"), new byte[] {4});
    changes.add(RecordType.JOBS, Set.of("a"), new byte[] {5});

    assertThat(changes.after(seen, JOB_A)).containsExactly(new byte[] {2}, new byte[] {5});
  }

  @Test
  void aReaderThatHasMissedDroppedChangesFails() {
    changes.add(RecordType.JOBS, Set.of("a"), new byte[6000]);
    changes.add(RecordType.JOBS, Set.of("a"), new byte[6000]);

    assertThat(changes.after(1, JOB_A)).hasSize(1);
    assertThatThrownBy(() -> changes.after(0, JOB_A)).isInstanceOf(QueryException.class);
  }
}
