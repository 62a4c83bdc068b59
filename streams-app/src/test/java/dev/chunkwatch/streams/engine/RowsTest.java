package dev.chunkwatch.streams.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.schemas.Key;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RowsTest {
  private static final Key KEY = Key.job("a");

  private final MemoryStore store = new MemoryStore();

  static final class Counter {
    long count;
    String note = "";
    final List<String> names = new ArrayList<>();
  }

  @ParameterizedTest
  @EnumSource(Table.Placement.class)
  void aTableIsAMapWhereverItsRowsLieAndWheneverTheyAreFlushed(Table.Placement placement) {
    Table<String> table = new Table<>("t", String.class, placement);
    Map<String, String> expected = new HashMap<>();
    Random random = new Random(1);
    Rows rows = new Rows(store, KEY);
    for (int step = 0; step < 3000; step++) {
      Map<String, String> next = new HashMap<>(expected);
      String id = List.of("", "a", "b", "c", "d", "e", "f").get(random.nextInt(7));
      String text = step + "x".repeat(random.nextInt(8) == 0 ? random.nextInt(9000) : 50);
      switch (random.nextInt(12)) {
        case 0 -> assertThat(rows.get(table)).isEqualTo(expected.get(""));
        case 1 -> assertThat(rows.get(table, id)).isEqualTo(expected.get(id));
        case 2 -> assertThat(rows.all(table)).isEqualTo(expected);
        case 3, 4 -> {
          rows.remove(table, id);
          next.remove(id);
        }
        case 5 -> {
          rows.removeIf(table, other -> other.compareTo(id) > 0);
          next.keySet().removeIf(other -> other.compareTo(id) > 0);
        }
        default -> next.put(id, rows.put(table, id, text));
      }
      assertThat(rows.get(table)).isEqualTo(next.get(""));
      if (random.nextInt(5) == 0) {
        rows.discardDrafts();
      } else {
        rows.commit();
        expected = next;
      }
      if (random.nextInt(3) == 0) {
        rows.flush();
        assertThat(new Rows(store, KEY).all(table)).isEqualTo(expected);
        rows = random.nextInt(4) == 0 ? new Rows(store, KEY) : rows;
      }
    }
    rows.erase();
    assertThat(store.keys()).isEmpty();
  }

  @Test
  void aChangeInPlaceCountsOnlyIfItIsDeclaredAndCommitted() {
    Table<Counter> table = new Table<>("t", Counter.class);
    Rows rows = new Rows(store, KEY);
    rows.edit(table, Counter::new).names.add("kept");
    rows.commit();

    rows.edit(table, Counter::new).names.add("of a record that failed");
    rows.discardDrafts();
    rows.get(table).names.add("not declared");
    rows.commit();

    assertThat(rows.get(table).names).containsExactly("kept");
  }

  @Test
  void aCounterInALargeRowCostsAFewBytesAndAnEqualRowNone() {
    Table<Counter> table = Table.ofBusyRows("t", Counter.class);
    Rows rows = new Rows(store, KEY);
    rows.edit(table, "writer", Counter::new).note = "x".repeat(1000);
    rows.edit(table, "writer", Counter::new).count = 1000;
    assertThat(bytesStoredBy(rows)).isGreaterThan(1000);

    rows.edit(table, "writer", Counter::new).count++;
    assertThat(bytesStoredBy(rows)).isBetween(1, 20);

    rows.edit(table, "writer", Counter::new);
    assertThat(bytesStoredBy(rows)).isZero();
    assertThat(new Rows(store, KEY).get(table, "writer").count).isEqualTo(1001);
  }

  @Test
  void textThatIsCutInsideACharacterIsStored() {
    Table<String> table = new Table<>("t", String.class);
    Rows rows = new Rows(store, KEY);
    rows.put(table, "a😀".substring(0, 2));
    rows.commit();
    rows.flush();

    assertThat(new Rows(store, KEY).get(table)).startsWith("a");
  }

  @Test
  void partsCoverEachRowOnceAlsoThoseNotYetStored() {
    Table<String> table = new Table<>("t", String.class);
    Rows stored = new Rows(store, KEY);
    List.of("o/1", "p/1", "p/3", "p/5", "q/1").forEach(id -> stored.put(table, id, id));
    stored.commit();
    stored.flush();
    Rows rows = new Rows(store, KEY);
    List.of("p/2", "p/6").forEach(id -> rows.put(table, id, id));

    RowReader.Part<String> first = rows.part(table, "p/", "p/", 1);
    RowReader.Part<String> rest = rows.part(table, "p/", first.next(), 1000);

    assertThat(first.rows().keySet()).containsExactly("p/1", "p/2");
    assertThat(rest.rows().keySet()).containsExactly("p/3", "p/5", "p/6");
    assertThat(rest.next()).isNull();
  }

  private int bytesStoredBy(Rows rows) {
    Set<byte[]> before = Collections.newSetFromMap(new IdentityHashMap<>());
    store.keys().forEach(key -> before.add(store.get(key)));
    rows.commit();
    rows.flush();
    return store.keys().stream()
        .map(store::get)
        .mapToInt(entry -> before.contains(entry) ? 0 : entry.length)
        .sum();
  }
}
