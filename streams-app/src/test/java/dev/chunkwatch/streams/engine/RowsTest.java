package dev.chunkwatch.streams.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.schemas.Key;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RowsTest {
  private static final Key KEY = Key.job("a");

  private final MemoryStore store = new MemoryStore();

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aTableIsAMapWhereverItsRowsLie(boolean few) {
    Table<String> table = few ? Table.ofFewRows("t", String.class) : new Table<>("t", String.class);
    Map<String, String> expected = new HashMap<>();
    Random random = new Random(1);
    for (int step = 0; step < 500; step++) {
      Rows rows = new Rows(store, KEY);
      String id = List.of("", "a", "b").get(random.nextInt(3));
      assertThat(rows.get(table, id)).isEqualTo(expected.get(id));
      if (random.nextInt(3) == 0) {
        rows.remove(table, id);
        expected.remove(id);
      } else {
        expected.put(id, rows.put(table, id, step + "x".repeat(random.nextInt(8000))));
      }
      rows.commit();
      assertThat(new Rows(store, KEY).all(table)).isEqualTo(expected);
    }
    new Rows(store, KEY).erase();
    assertThat(store.keys()).isEmpty();
  }

  @Test
  void partsCoverEachRowOnceAlsoThoseNotYetStored() {
    Table<String> table = new Table<>("t", String.class);
    Rows stored = new Rows(store, KEY);
    List.of("o/1", "p/1", "p/3", "p/5", "q/1").forEach(id -> stored.put(table, id, id));
    stored.commit();
    Rows rows = new Rows(store, KEY);
    List.of("p/2", "p/6").forEach(id -> rows.put(table, id, id));

    RowReader.Part<String> first = rows.part(table, "p/", "p/", 1);
    RowReader.Part<String> rest = rows.part(table, "p/", first.next(), 1000);

    assertThat(first.rows().keySet()).containsExactly("p/1", "p/2");
    assertThat(rest.rows().keySet()).containsExactly("p/3", "p/5", "p/6");
    assertThat(rest.next()).isNull();
  }
}
