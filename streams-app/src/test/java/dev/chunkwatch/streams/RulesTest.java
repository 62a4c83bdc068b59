package dev.chunkwatch.streams;

import static org.assertj.core.api.Assertions.assertThat;

import dev.chunkwatch.schemas.AlertKind;
import dev.chunkwatch.streams.engine.Rule;
import java.lang.reflect.Field;
import java.util.HashSet;
import java.util.Set;
import org.junit.jupiter.api.Test;

class RulesTest {
  @Test
  void theKindsThatUsersMayNameAreThoseOfTheRules() throws IllegalAccessException {
    Set<Object> kinds = new HashSet<>();
    for (Rule rule : Rules.ALL) {
      for (Field field : rule.getClass().getDeclaredFields()) {
        if (field.getName().equals("KIND")) {
          field.setAccessible(true);
          kinds.add(field.get(null));
        }
      }
    }

    assertThat(kinds).containsExactlyInAnyOrderElementsOf(AlertKind.ids());
  }
}
